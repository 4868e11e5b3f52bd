"""What a circuit is: neurons, the flat Circuit, and the Netlist that makes one."""
