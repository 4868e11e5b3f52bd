"""`circuitnet run` on one vector, as a whole process."""

import sys
from collections.abc import Iterator

from benchmarks.measure import COMMAND, Row, best, corpus, run, within


def rows() -> Iterator[Row]:
    # The command starts no BLAS threads, so the peer is spared them too.
    numpy = best(lambda: run([sys.executable, "-c", "import numpy"], OPENBLAS_NUM_THREADS="1"), 9)
    adder = [*COMMAND, "run", "circuits/full_adder.cnet", "a=1", "b=1", "cin=0"]
    yield within("full_adder.cnet", best(lambda: run(adder), 9), "`import numpy`", numpy, 3)
    hyp = [*COMMAND, "run", corpus("epfl/hyp.aig"), "a=3", "b=4"]
    yield within("hyp.aig", best(lambda: run(hyp)), "`import numpy`", numpy, 15)
