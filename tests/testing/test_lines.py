"""Test lines pass and fail as they should, and a failure says where and how."""

import circuitnet as cn
from circuitnet.testing.lines import failures

HALF_ADDER = "circuit half(a, b) -> sum, carry\n  sum = xor(a, b)\n  carry = and(a, b)\n"


def test_only_the_untrue_lines_fail():
    tests = "test 0, 0 -> 0, 0\ntest 1, 1 -> 1, 1\ntest 1, 0 -> _, 0\ntest 0, 1 -> _, 1\n"
    assert [failure.test.line for failure in failures(cn.parse(HALF_ADDER + tests))] == [5, 7]


def test_a_failure_shows_its_place_its_inputs_and_both_results():
    [failure] = failures(cn.parse(HALF_ADDER + "  test 1, 1 -> 1, _\n"))
    assert str(failure).split("\n") == [
        "<text>:4: half fails this test",
        "    test 1, 1 -> 1, _",
        "    inputs:   a=1 b=1",
        "    expected: sum=1",
        "    actual:   sum=0",
    ]


def test_the_lowest_bit_of_a_wide_value_counts():
    for width in (63, 64, 65, 200):
        net = cn.Netlist()
        net.output("y", net.input("x", width))
        for given, expected in [(1, 1), (-1, 2**width - 1), (-1, 2**width - 2)]:
            net.test([given], [expected])
        assert [failure.test.outputs for failure in failures(net.build())] == [(2**width - 2,)]


def test_a_circuit_without_inputs_can_be_tested():
    net = cn.Netlist()
    net.output("y", 5, width=3)
    net.test([], [5])
    net.test([], [4])
    assert [failure.test.outputs for failure in failures(net.build())] == [(4,)]
