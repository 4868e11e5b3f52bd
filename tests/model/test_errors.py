"""The phrases that error messages share."""

import pytest

from circuitnet.model.errors import suggest


@pytest.mark.parametrize(
    "pair",
    [
        "cary:carry",
        "tpo:top",
        "namd:nand",
        "AND:and",
        "clk:clock",
        "select:sel",
        "qq:q",
        "cn:cin",
        "halfadder:half_adder",
        "subtracter:subtractor",
        "cpu.alu.otu:cpu.alu.out",
        "out:alu.out",
        "invertr.bench:inverter.bench",
    ],
)
def test_a_slip_or_a_short_form_gets_a_suggestion(pair):
    written, meant = pair.split(":")
    assert suggest(written, ["other", meant]) == f"; did you mean {meant!r}?"


@pytest.mark.parametrize(
    "pair",
    [
        "tristate:register",
        "dig:aig",
        "csv:sv",
        "svg:sv",
        "vhdl:hdl",
        "xor:nor",
        "encoder:decoder",
        "half_adder:full_adder",
        "multiplexer:multiplier",
        "buffer:shifter",
        "cpu.alu.x:cpu.alu.y",
        "one.bench:two.bench",
        "a:b",
    ],
)
def test_another_word_gets_no_suggestion(pair):
    written, other = pair.split(":")
    assert suggest(written, [other]) == ""
