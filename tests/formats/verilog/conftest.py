"""Icarus Verilog as the judge of what a file computes."""

import random

import pytest

import circuitnet as cn
from tests.formats.oracles import run


@pytest.fixture(scope="session")
def tool(program, tmp_path_factory):
    """Runs an outside program in a scratch folder, which is `tool.folder`."""

    def call(name, *arguments):
        return run(program(name), *arguments, folder=call.folder)

    call.folder = tmp_path_factory.mktemp("verilog")
    return call


@pytest.fixture(scope="session")
def agrees(tool):
    """Checks a circuit against Icarus's run of `text`, in every bit that is not x.

    Ports are joined by position, bit by bit if `loose`, and a `clock` comes first.
    """

    def check(circuit, text, *, top=None, clock=False, rows=40, loose=False):
        draw = random.Random(0)
        vectors = {
            name: [draw.choice([0, 2**w - 1, *[draw.getrandbits(w)] * 6]) for _ in range(rows)]
            for name, w in circuit.inputs.items()
        }
        ins, outs = list(circuit.inputs.values()), list(circuit.outputs.values())
        wires = [(f"i{n}", w) for n, w in enumerate(ins)]
        wires += [(f"o{n}", w) for n, w in enumerate(outs)]
        pins = [f"{n}[{b}]" for n, w in wires for b in range(w)] if loose else list(dict(wires))
        lines = ["module bench_; reg c = 0;"]
        lines += [f"{'reg' if n[0] == 'i' else 'wire'} [{w - 1}:0] {n};" for n, w in wires]
        lines.append(f"\\{top or circuit.name} dut({', '.join(['c'] * clock + pins)});")
        lines.append("initial begin")
        shown = ", ".join(f"o{n}" for n in range(len(outs)))
        for row in range(rows):
            lines += [f"i{n} = {ins[n]}'h{v[row]:x};" for n, v in enumerate(vectors.values())]
            lines.append(f'#9 $display("{"%b " * len(outs)}", {shown}); c = 1; #9 c = 0;')
        (tool.folder / "bench.v").write_text("\n".join([text, *lines, "end endmodule\n"]))
        tool(
            "iverilog",
            "-gstrict-expr-width",
            "-g2005",
            "-gno-xtypes",
            "-s",
            "bench_",
            "-o",
            "run",
            "bench.v",
        )
        theirs = [line.split() for line in tool("vvp", "run").splitlines()]
        ours, known = cn.simulate(circuit, vectors), 0
        assert len(theirs) == rows
        for row, words in enumerate(theirs):
            for (name, column), word in zip(ours.items(), words, strict=True):
                mine = f"{int(column[row]):0{len(word)}b}"
                assert all(t in (m, "x") for m, t in zip(mine, word, strict=True)), (name, row)
                known += len(word) - word.count("x")
        assert known > rows * sum(outs) / 4

    return check
