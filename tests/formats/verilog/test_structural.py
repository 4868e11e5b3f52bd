"""The `assign` lines that are read without Yosys, against Icarus and against Yosys's neurons."""

from itertools import product

import pytest

import circuitnet as cn
from circuitnet.formats.verilog import reader

TWO_INPUTS = [
    whole.format(f"{first}a {operator} {second}w[1]")
    for whole, first, second in product(["{}", "({})", "~({})"], ["", "~"], ["", "~"])
    for operator in ["&", "|", "^", "~^"]
]
WIDE = ["a & ~b & w[0]", "~a | b | ~w[1]", "~(a & b & ~w[0] & w[1])", "~(~a | ~b | ~w[0])"]
OTHERS = ["a", "~a", "~(a)", "(~a)", "~(~a)", "a ^~ b", "a & ~a", "~(a | a)", "~(a & ~a & b)"]
NESTED = [
    "a | b & w[0]",
    "~(a & b) & w[0]",
    "a ^ b ^ w[0]",
    "a ^~ b & w[0] | ~w[1]",
    "a & b ~^ ~w[0] ^ w[1]",
    "(~a & ((b & ~w[0]) | (~b & w[0]))) | ~(~(a | w[1]) ^ b)",
    "a ? b : ~w[0]",
    "~a & b ? w[0] | w[1] : w[0] ? ~(a ^ b) : a",
    "~(a ? w[0] ? b : 1'b0 : w[1]) & b",
]


def module(expressions, extra=""):
    lines = [f"assign y[{at}] = {each};" for at, each in enumerate(expressions)]
    header = f"module m(input a, b, input [1:0] w, output [{len(lines) - 1}:0] y);"
    return "\n".join([header, extra, *lines, "endmodule\n"])


@pytest.fixture
def load(tmp_path):
    def call(text):
        (tmp_path / "m.v").write_text(text)
        return cn.load(tmp_path / "m.v")

    return call


@pytest.fixture
def without_yosys(monkeypatch):
    monkeypatch.setattr(reader, "elaborate", lambda *_, **__: pytest.fail("Yosys was run"))


def neurons(circuit):
    return [circuit.neuron(node) for node in circuit.output_nodes.nodes.tolist()]


def test_assignments_of_one_gate_are_read_without_yosys(load, agrees, without_yosys):
    text = module(TWO_INPUTS + WIDE + OTHERS)
    agrees(load(text), text, rows=100)


def test_nested_gates_on_single_bits_are_read_without_yosys(load, agrees, without_yosys):
    text = module(NESTED)
    agrees(load(text), text, rows=100)


def test_both_readers_make_the_same_neurons(load):
    direct, by_yosys = (load(module(TWO_INPUTS, extra)) for extra in ["", "localparam P = 1;"])
    assert neurons(direct) == neurons(by_yosys)
    assert direct.node_count == by_yosys.node_count


def test_an_and_or_an_or_of_many_bits_is_one_neuron(load):
    circuit = load(module(WIDE))
    assert circuit.node_count - circuit.first_neuron == len(WIDE)


@pytest.mark.parametrize(
    "line",
    [
        "y = w ? a : b",
        "y = a ? w : b",
        "{y, z} = a ? ~b : b",
        "{y, z} = ~(a ? w[0] : b)",
        "y = ~(a && w)",
        "y = a & ~^w",
        "y = ~(w & a)",
        "y = ~(a & 1'b1)",
        "{y, z} = ~(a & b)",
        "{y, z} = ~(a)",
    ],
)
def test_other_assignments_follow_the_rules_for_precedence_and_width(load, agrees, line):
    text = f"module m(input a, b, input [1:0] w, output y); wire z; assign {line}; endmodule"
    agrees(load(text), text)


@pytest.mark.parametrize("expression", ["~(a & b", "a & b)", "a & b &", "a ~ ^ b", "~(a & c)"])
def test_a_mistake_in_an_assignment_is_refused_at_its_line(load, expression):
    with pytest.raises(cn.CircuitError, match=r"m\.v:3"):
        load(module([expression]))


def test_a_written_network_is_read_back_without_yosys(tmp_path, agrees, without_yosys):
    weights = [[(-1) ** (row * column + row // 3) for column in range(4)] for row in range(24)]
    cn.save(cn.from_layers([weights], [[0, 1, -1, 2]], argmax=True), tmp_path / "network.v")
    text = (tmp_path / "network.v").read_text()
    assert "= ~(" in text
    agrees(cn.load(tmp_path / "network.v"), text)
