"""A name means the bits that it means to Icarus."""

import pickle

import pytest

import circuitnet as cn
from circuitnet.formats.api import load_all
from circuitnet.formats.verilog.declared_types import needs_types
from circuitnet.formats.verilog.scanning import Scan
from circuitnet.model.errors import Source
from circuitnet.model.names import find_signal, node_names
from circuitnet.system.files import sparing_inputs

DESIGN = """
module inner #(parameter N = 1) (input [N+1:N][3:0] a, output y); assign y = ^a; endmodule
module top(input clk, rst, input [1:0] a, input [3:0][7:0] p, output [31:0] y);
  typedef struct packed {logic [4:1] hi; logic [1:0][2:0] lo;} pair;
  typedef logic [8:1] octet;
  pair s; pair [1:0] ss; octet typed [0:3];
  reg [8:1] r [0:3]; reg [0:7] up [3:0]; reg [7:0] grid [1:2][4:3]; reg [7:0] rows [1:0][0:1];
  reg [1:0][0:3] nibbles [0:3];
  wire [5:5] w = p[0][0];
  wire [31:0] d = p;
  for (genvar i = 1; i < 3; i++) begin : g
    wire [0:1][i:0] z = d[5:0];
    inner #(i) u (d[7:0], );
  end
  always @(posedge clk RESET) if (rst) begin CLEAR end else begin
    r[a] <= d[7:0]; up[a] <= d[15:8]; typed[a] <= d[23:16]; nibbles[a] <= d[31:24];
    grid[a[1] + 1][a[0] + 3] <= d[11:4]; rows[a[1]][a[0]] <= d[19:12];
  end
  always @(posedge clk) begin s <= d[9:0]; ss <= d[29:10]; end
  assign y = {r[a] ^ up[a], typed[a] ^ nibbles[a], grid[a[0] + 1][3], rows[a[0]][1]};
endmodule
"""
CLEAR = "r[0] <= 0; up[0] <= 0; typed[0] <= 0; nibbles[0] <= 0; grid[1][3] <= 0; rows[0][0] <= 0;"
WORDS = [0x9E3779B9, 0x7F4A7C15, 0xC2B2AE35, 0x27D4EB2F]
NAMES = [
    *(f"{array}[2][{bit}]" for array in ("r", "typed") for bit in range(1, 9)),
    *(f"up[1][{bit}]" for bit in range(8)),
    *(f"grid[{row}][{column}]" for row in (1, 2) for column in (3, 4)),
    *(f"rows[{row}][{column}]" for row in (0, 1) for column in (0, 1)),
    *(f"nibbles[3][1][{bit}]" for bit in range(4)),
    *("r[2]", "grid[2][3][6]", "nibbles[1][0]", "p[2]", "p[3][5]", "w[5]", "s.hi", "s.hi[1]"),
    *("s.lo[1]", "s[8]", "ss[1]", "ss[1].hi", "g[1].z[0]", "g[2].z[1]", "g[2].u.a[3]"),
]


@pytest.fixture(scope="module", params=["", "or posedge rst"], ids=["memories", "flip-flops"])
def text(request):
    return DESIGN.replace("RESET", request.param).replace("CLEAR", CLEAR)


@pytest.fixture(scope="module")
def circuit(text):
    return cn.parse(text, "sv")


def filled(circuit):
    simulator = cn.Simulator(circuit)
    for a, p in enumerate(WORDS):
        simulator.settle(rst=0, a=a, p=p)
        simulator.tick()
    return simulator


def test_words_bytes_and_members_are_those_that_icarus_shows(text, circuit, tool):
    steps = "".join(f"a = {a}; p = {p}; #1 c = 1; #1 c = 0;" for a, p in enumerate(WORDS))
    shown = "".join(f'$display("%0d", t.{name});' for name in NAMES)
    bench = "module b; reg c = 0; reg [1:0] a; reg [31:0] p; top t(c, 1'b0, a, p, );"
    (tool.folder / "b.sv").write_text(f"{text}{bench} initial begin {steps}{shown} end endmodule")
    tool("iverilog", "-g2012", "-o", "names", "b.sv")
    expected = dict(zip(NAMES, map(int, tool("vvp", "names").split()), strict=True))
    assert bool(circuit.memories) == ("posedge rst" not in text)
    for each in circuit, pickle.loads(pickle.dumps(circuit)):
        simulator = filled(each)
        assert {name: simulator.peek(name) for name in NAMES} == expected


def test_poking_a_part_of_a_word_leaves_the_rest(circuit):
    simulator = filled(circuit)
    simulator.poke("r[2][1]", 0)
    simulator.poke("grid[2][3]", 0x5A)
    assert simulator.peek("r[2]") == WORDS[2] & 0xFE
    assert simulator.peek("grid[2][3]") == 0x5A
    assert simulator.peek("grid[2][4]") == WORDS[3] >> 4 & 0xFF


@pytest.mark.parametrize("name", ["w[0]", "r[2][0]", "p[4]", "grid[1][0]", "s.mid", "s.hi[0]"])
def test_a_name_that_was_not_declared_is_refused(circuit, name):
    with pytest.raises(cn.CircuitError, match="there is no"):
        filled(circuit).peek(name)


def test_the_name_shown_for_a_node_finds_that_node(circuit):
    for node, name in list(enumerate(node_names(circuit)))[2:]:
        assert find_signal(circuit, name).tolist() == [node], name


@pytest.mark.parametrize("extension", ["v", "cnet", "blif"])
def test_a_port_of_bytes_is_written_as_one_bus(tmp_path, extension):
    text = "module m(input [1:0][0:3] p, input [5:5] w, output [1:0][3:0] y); assign y = p + w;"
    cn.save(cn.parse(text + " endmodule", "sv"), tmp_path / f"m.{extension}")
    assert cn.Simulator(cn.load(tmp_path / f"m.{extension}")).settle(p=0x3F, w=1) == {"y": 0x40}


def test_load_all_gives_every_module_whatever_the_settings(tmp_path):
    (tmp_path / "cells.genlib").write_text("GATE inv 1 Y=!A; PIN * INV 1 999 1 0 1 0\n")
    (tmp_path / "m.v").write_text(
        "module one(input a, output y); inv i(.A(a), .Y(y)); endmodule\n"
        "module two #(parameter N = 1) (input [N:0] a, output y); assign y = ^a; endmodule\n"
    )
    model = ".model {}\n.inputs a\n.outputs y\n.gate inv A=a Y=y\n.end\n"
    (tmp_path / "m.blif").write_text(model.format("one") + model.format("two"))
    library = tmp_path / "cells.genlib"
    found = load_all(tmp_path / "m.v", library=library, parameters={"N": 3})
    assert [(c.name, c.inputs["a"]) for c in found] == [("one", 1), ("two", 4)]
    assert [c.name for c in load_all(tmp_path / "m.blif", library=library)] == ["one", "two"]


@pytest.mark.parametrize("name", ['"{}/d.hex"', '{{"{}", "/d", ".hex"}}'])
def test_a_data_file_counts_as_an_input_however_it_is_named(tmp_path, name):
    (tmp_path / "d.hex").write_text("12 34\n")
    (tmp_path / "i.vh").write_text(f"initial $readmemh({name.format(tmp_path.as_posix())}, m);\n")
    (tmp_path / "m.v").write_text(
        'module m(input a, output [7:0] y); reg [7:0] m [0:1];\n`include "i.vh"\n'
        "assign y = m[a]; endmodule\n"
    )
    assert cn.Simulator(cn.load(tmp_path / "m.v")).settle(a=1) == {"y": 0x34}
    with (
        pytest.raises(cn.CircuitError, match="one of the inputs"),
        sparing_inputs(tmp_path / "d.hex"),
    ):
        cn.load(tmp_path / "m.v")


def test_parts_of_words_are_found_while_unknowns_are_followed(circuit):
    simulator = cn.Simulator(circuit, unknowns="bits")
    simulator.poke("r[2][1]", 1)
    simulator.poke("grid[2][3]", 0x5A)
    assert tuple(simulator.peek("r[2]")) == (1, 0xFE)
    assert tuple(simulator.peek("grid[2][3][1]")) == (1, 0)
    assert tuple(simulator.peek("grid[2][4]")) == (0, 0xFF)


@pytest.mark.parametrize("name", ["grid[1]", "grid[0][1]", "wires[2]"])
def test_rows_that_yosys_has_joined_are_refused(name):
    text = """module m(input clk, s, r, input [1:0] a, input [7:0] d, output reg q, output [7:0] y);
      reg [7:0] grid [0:1][0:1]; wire [7:0] wires [0:1][0:1]; assign wires[1][0] = d;
      always @(posedge clk) grid[a[1]][a[0]] <= d;
      assign y = grid[a[0]][1];
      always @(posedge clk or posedge s or posedge r)
        if (r) q <= 0; else if (s) q <= 1; else q <= d;
    endmodule"""
    with pytest.raises(cn.CircuitError):
        cn.Simulator(cn.parse(text, "sv")).peek(name)


def test_a_memory_keeps_the_range_of_its_words_in_verilog(tmp_path):
    text = """module m(input clk, input a, input [7:0] d, output [7:0] y); reg [8:1] r [0:1];
      always @(posedge clk) r[a] <= d; assign y = r[a]; endmodule"""
    cn.save(cn.parse(text, "v"), tmp_path / "m.v")
    simulator = cn.Simulator(cn.load(tmp_path / "m.v"))
    simulator.tick(a=1, d=0x81)
    assert [simulator.peek(f"r[1][{bit}]") for bit in (1, 2, 8)] == [1, 0, 1]


@pytest.mark.parametrize(
    ("text", "is_needed"),
    [
        ("shortint words [0:3];", True),
        ("reg [7:0] words [0:3] = 0;", True),
        ("`define SIZES [3:0][7:0]\n", True),
        ("part u(.endpoint(a[0]), .b(b[1]));", False),
        ("`define SELECTED (address[31:28] == 3)\n", False),
    ],
)
def test_the_slow_tree_of_types_is_asked_for_only_by_compound_declarations(text, is_needed):
    scan = Scan([Source("m.v", f"module m;\n{text} endmodule")], {}, [])
    assert needs_types(scan) == is_needed
