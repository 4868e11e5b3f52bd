"""Random expressions, with Verilog's rules for width and sign, against Icarus."""

import random

import pytest

import circuitnet as cn

INPUTS = "input [4:0] a, input signed [3:0] b, input signed [6:0] c, input d, input [2:7] e"
BINARY = "+ - * / % & | ^ ~^ && || == != < <= > >= << >> <<< >>>"
UNARY = "+ - ~ ! & | ^ ~& ~| ~^"
LEAVES = [
    *"aabbccde",
    *("a[3:1]", "c[6]", "e[3:5]", "3'd5", "4'sd9", "2'sb01", "6'h2a", "a[d]", "e[a[2:0]]"),
    *("c[a[1:0] +: 3]", "c[a[2:0] -: 2]", "e[a[2:0] +: 2]", "e[a[2:0] -: 3]", "a[b]"),
]


def expression(draw, depth):
    if not depth:
        return draw.choice(LEAVES)
    x, y, z = (expression(draw, draw.randrange(depth)) for _ in range(3))
    return draw.choice(
        [
            *(f"({x} {draw.choice(BINARY.split())} {y})" for _ in range(8)),
            *(f"({draw.choice(UNARY.split())}{x})" for _ in range(2)),
            *(f"({x} ? {y} : {z})", f"{{{x}, {y}}}", f"{{2{{{x}}}}}"),
            *(f"$signed({x})", f"$unsigned({x})", f"({x} + {draw.randrange(-9, 9)} < {y})"),
        ]
    )


def module(expressions, widths):
    ports = "".join(f",\n output [{width - 1}:0] y{n}" for n, width in enumerate(widths))
    body = "".join(f"assign y{n} = {text};\n" for n, text in enumerate(expressions))
    return f"module m({INPUTS}{ports});\n{body}endmodule\n"


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_agree_with_icarus(agrees, seed):
    draw = random.Random(seed)
    text = module([expression(draw, 3) for _ in range(150)], draw.choices(range(1, 13), k=150))
    agrees(cn.parse(text, "verilog"), text)


def test_powers_agree_with_icarus(agrees):
    powers = ["a ** 2", "a ** e", "b ** c", "c ** b", "2 ** a", "b ** a", "d ** a", "3 ** 4"]
    text = module(powers * 3, [1] * 8 + [4] * 8 + [9] * 8)
    agrees(cn.parse(text, "verilog"), text, rows=200)


@pytest.mark.parametrize(
    ("formula", "neuron"),
    [("a & b", cn.AND), ("a | b", cn.OR), ("~(a & b)", cn.NAND), ("~(a | b)", cn.NOR)],
)
def test_a_gate_written_as_a_formula_is_one_neuron(formula, neuron):
    circuit = cn.parse(f"module m(input a, b, output y); assign y = {formula}; endmodule", "v")
    assert (circuit.neuron_count, circuit.neurons) == (1, (neuron,))
