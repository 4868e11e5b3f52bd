"""Peak memory of the whole process on hyp.aig, beyond its inputs and outputs."""

from collections.abc import Iterator

from benchmarks.measure import Row, corpus, python

_JOB = """
import re, sys, numpy as np, circuitnet as cn
words = np.ones((256, int(sys.argv[3]) // 64), np.uint64)
out = np.ones((128, words.shape[1]), np.uint64)
cn.Simulator(cn.load(sys.argv[1]), sys.argv[2]).simulate_packed(words, out)
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
print((peak - words.nbytes - out.nbytes) / 1e6)
"""


def rows() -> Iterator[Row]:
    for engine, vectors in (("layers", 1000), ("tape", 10**6), ("jit", 10**6)):
        few, many = (
            float(python(_JOB, corpus("epfl/hyp.aig"), engine, count))
            for count in (vectors, 10 * vectors)
        )
        work, size = f"{engine}, {10 * vectors:,} vectors", f"{many:.0f} MB"
        yield Row(work, size, f"a tenth as many vectors {few:.0f} MB", many / few, at_most=1.1)
        yield Row(work, size, "500 MB", many / 500, at_most=1)
