import numpy as np

import circuitnet as cn
from circuitnet.engine.compiler.lut_mapping import quick_cover, tight_cover
from circuitnet.engine.compiler.program import make_program
from circuitnet.engine.native.x86 import Avx512
from circuitnet.engine.runner import combinational
from circuitnet.logic.aig import Aig
from circuitnet.logic.lowering import lower


def program_of(circuit, cover=tight_cover, registers=0):
    aig = Aig(sum(circuit.inputs.values()))
    literals = lower(circuit, aig, aig.inputs)
    outputs = [literals[node] for node in circuit.output_nodes.nodes]
    return make_program(aig, outputs, cover, registers=registers)


def test_a_full_adder_of_nine_nands_is_a_parity_and_a_majority():
    assert sorted(program_of(cn.builders.full_adder()).tables) == [0x96, 0xE8]


def test_an_adder_needs_two_operations_a_bit_and_hardly_more_slots_than_inputs():
    program = program_of(cn.builders.adder(64))
    assert len(program.tables) <= 128
    assert program.slot_count <= 130


def test_a_product_that_is_spelled_in_two_ways_is_computed_once():
    aig = Aig(3)
    a, b, c = aig.inputs
    new, outputs = aig.reassociated([aig.both(aig.both(a, c), b), aig.both(aig.both(a, b), c) ^ 1])
    assert outputs[0] == outputs[1] ^ 1
    assert new.evaluate([0xF0, 0xCC, 0xAA], 0xFF)[outputs[0] >> 1] == 0x80


def test_ordering_for_the_registers_saves_loads_in_a_multiplier():
    def loads(registers):
        program = program_of(cn.builders.multiplier(32), registers=registers)
        lines = Avx512(program).stretch(program.stages[0])
        return sum("(%rax)," in line for line in lines)

    assert loads(32) < 0.8 * loads(0)


def test_a_long_chain_inside_one_cut_does_not_recurse():
    net = cn.Netlist()
    a, b = net.input("a"), net.input("b")
    y = a
    for _ in range(5000):
        y = net.add(cn.NAND, y, b)
    net.output("y", y)
    for cover in (quick_cover, tight_cover):
        assert len(program_of(net.build(), cover).tables) == 1


def test_auto_moves_up_as_work_adds_up_and_at_once_for_a_large_job():
    circuit = cn.builders.multiplier(32)
    runner, chosen = combinational(circuit, circuit.output_nodes.nodes), []
    for vectors in [1] * 2 + [10**6] * 200:
        chosen.append(runner.choose(vectors, 1))
    assert list(dict.fromkeys(chosen)) == ["layers", "tape", "jit"]
    assert combinational(circuit, np.array([2])).choose(10**10, 1) == "jit"
