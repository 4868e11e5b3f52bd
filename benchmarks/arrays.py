"""20 million additions through `adder(32)`, int64 arrays in and out, on one thread."""

from collections.abc import Iterator

import numpy as np

import circuitnet as cn
from benchmarks.measure import Row, best, python, within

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
    yield within("simulate", best(lambda: simulator.simulate(a=a, b=b)), "`a + b`", plain, 5)
    first = min(float(python(_FIRST_CALL)) for _ in range(3))
    yield within("the first call in a process, imports and compiling too", first, "`a + b`", plain)
