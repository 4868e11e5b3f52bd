"""`simulate` on one thread: 20 million int64 additions by `adder(32)`, and one vector a call."""

from collections.abc import Iterator

import numpy as np

import circuitnet as cn
from benchmarks.measure import Row, best, faster, python, within

_FIRST_CALL = """
import time, numpy as np, circuitnet as cn
a, b = np.random.default_rng(0).integers(2**32, size=(2, 20_000_000))
start = time.perf_counter()
cn.Simulator(cn.builders.adder(32), threads=1).simulate(a=a, b=b)
print(time.perf_counter() - start)
"""


def rows() -> Iterator[Row]:
    a, b = np.random.default_rng(0).integers(2**32, size=(2, 20_000_000))
    simulator = cn.Simulator(cn.builders.adder(32), threads=1)
    result = simulator.simulate(a=a, b=b)
    assert np.array_equal(result["sum"] + (result["carry"] << 32), a + b)
    plain = best(lambda: a + b)
    yield within(
        "20 million additions", best(lambda: simulator.simulate(a=a, b=b)), "`a + b`", plain, 5
    )
    first = min(float(python(_FIRST_CALL)) for _ in range(3))
    yield within("the first call in a process, imports and compiling too", first, "`a + b`", plain)
    yield from _one_vector()


def _one_vector() -> Iterator[Row]:
    import pyrtl

    circuit, calls = cn.builders.full_adder(), 20_000
    pyrtl.reset_working_block()
    wires = [None, None, *(pyrtl.Input(1, name) for name in circuit.inputs)]
    for node in range(circuit.first_neuron, circuit.node_count):
        a, b = circuit.reads(node)
        wires.append(wires[a].nand(wires[b]))
    for name, [node] in circuit.output_nodes.items():
        output = pyrtl.Output(1, name)
        output <<= wires[node]
    peer = pyrtl.FastSimulation(tracer=None)

    def theirs() -> None:
        for _ in range(calls):
            peer.step({"a": 1, "b": 1, "cin": 0})
            assert (peer.inspect("sum"), peer.inspect("cout")) == (0, 1)

    def ours() -> None:
        for _ in range(calls):
            result = cn.simulate(circuit, a=1, b=1, cin=0)
            assert (result["sum"], result["cout"]) == (0, 1)

    work = "full adder, one vector a call"
    yield faster(work, best(ours) / calls, "PyRTL `FastSimulation`", best(theirs) / calls, 2)
