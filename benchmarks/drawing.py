"""Drawing to SVG, beside plain `dot` on the bare netlist, with no labels."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import circuitnet as cn
from benchmarks.measure import COMMAND, Row, best, corpus, faster, program, run, within


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        picture, bare = Path(name, "x.svg"), Path(name, "bare.dot")
        for stem in ("c432", "c880", "c1355"):
            circuit = cn.load(corpus(f"iscas85/{stem}.bench"))
            neurons = range(circuit.first_neuron, circuit.node_count)
            edges = "".join(f"{read}->{n};" for n in neurons for read in circuit.reads(n))
            bare.write_text(f"digraph{{rankdir=LR;{edges}}}")
            dot = best(partial(run, [program("dot"), "-Tsvg", bare]), 2)
            ours = best(lambda c=circuit: cn.draw(c, expand="all").save(picture), 2)
            yield faster(f"{stem}, every neuron", ours, "`dot`", dot)
            ours = best(lambda c=circuit: cn.draw(c, style="gates").save(picture), 2)
            yield faster(f"{stem}, as a schematic", ours, "`dot`", dot)
        counter = cn.builders.counter(4)
        ours = best(lambda: cn.draw(counter, style="gates").save(picture), 2)
        yield within("`counter:4`, as a schematic", ours, "allowed", 1, 1)
        times = {}
        for path in sorted(corpus(".").glob("*/*.*")):
            try:
                cn.load(path)
            except cn.CircuitError:
                continue
            times[path.name] = best(partial(run, [*COMMAND, "draw", path, "-o", picture]), 1)
        slowest = max(times, key=times.get)
        work = f"the slowest of {len(times)} files, {slowest}, from the shell"
        yield within(work, times[slowest], "allowed", 5, 1)
