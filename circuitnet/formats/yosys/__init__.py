"""The cells that Yosys leaves in the BLIF and Verilog that it writes."""
