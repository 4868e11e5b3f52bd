"""ISCAS'89 and ITC'99 circuits, cycle for cycle against Icarus Verilog.

Icarus runs the published Verilog, or ABC's translation of the `.bench`: nothing that we wrote.
"""

import re
from dataclasses import dataclass

import numpy as np
import pytest

import circuitnet as cn
from tests.formats.oracles import run

CYCLES = 200
FILES = [
    *(f"iscas89/{name}.v" for name in ("s27", "s5378")),
    *(f"iscas89/{name}.bench" for name in ("s27", "s298", "s1423", "s5378", "s15850", "s38417")),
    *(f"itc99/{name}.bench" for name in ("b01", "b14", "b17")),
]

BENCH = """
module bench;
  reg clock = 0;
  reg [0:{last_input}] rows [0:{cycles} - 1], in;
  wire [0:{last_output}] out;
  integer cycle;
  {top} dut(.{clock}(clock), {pins});
  initial begin
    $readmemb("rows.txt", rows);
    for (cycle = 0; cycle < {cycles}; cycle = cycle + 1) begin
      in = rows[cycle];
      #1 $display("%b", out);
      clock = 1;
      #1 clock = 0;
    end
  end
endmodule
"""


@dataclass
class Case:
    circuit: cn.Circuit
    inputs: dict
    expected: dict  # the outputs and, from a `.bench`, every flip-flop

    def check(self, results, column=...):
        for name, values in results.items():
            assert np.array_equal(values[:, column], self.expected[name]), name


def translate(abc, text, folder):
    """ABC's Verilog for a `.bench`, with each flip-flop brought out under a prefix."""
    stored = re.findall(r"^(\w+) *= *DFF", text, re.M)
    text += "".join(f"\nOUTPUT(seen_{name})\nseen_{name} = BUFF({name})" for name in stored)
    (folder / "top.bench").write_text(text + "\n")
    run(abc, "-c", "read top.bench; init -z; strash; write_verilog top.v", folder=folder)
    return (folder / "top.v").read_text(), {f"seen_{name}": name for name in stored}


@pytest.fixture(scope="module", params=FILES)
def case(request, corpus, program, tmp_path_factory):
    path, folder = corpus / request.param, tmp_path_factory.mktemp("icarus")
    circuit = cn.load(path)
    outputs = {name: name for name in circuit.outputs}
    if path.suffix == ".v":  # its flip-flops have no first value
        verilog, top, clock = path.read_text().replace("reg Q;", "reg Q = 0;"), path.stem, "CK"
    else:
        verilog, stored = translate(program("berkeley-abc", "abc"), path.read_text(), folder)
        top, clock, outputs = "top", "clock", outputs | stored

    # Each input has a bias of its own, or those that reset the circuit would keep it from moving.
    random, count = np.random.default_rng(0), len(circuit.inputs)
    bias = random.choice([0.05, 0.5, 0.5, 0.95], (4, count)).repeat(CYCLES // 4, axis=0)
    rows = (random.random((CYCLES, count)) < bias).astype(np.uint8)
    np.savetxt(folder / "rows.txt", rows, "%d", delimiter="")

    pins = [f".{name}(in[{at}])" for at, name in enumerate(circuit.inputs)]
    pins += [f".{name}(out[{at}])" for at, name in enumerate(outputs)]
    sizes = {"cycles": CYCLES, "last_input": count - 1, "last_output": len(outputs) - 1}
    bench = BENCH.format(top=top, clock=clock, pins=",\n".join(pins), **sizes)
    (folder / "bench.v").write_text(verilog + bench)
    run(program("iverilog"), "-o", "bench", "bench.v", folder=folder)
    printed = run(program("vvp"), "bench", folder=folder)
    seen = np.array([list(map(int, line)) for line in printed.split()])
    assert len(np.unique(seen, axis=0)) > 1
    inputs = dict(zip(circuit.inputs, rows.T, strict=True))
    return Case(circuit, inputs, dict(zip(outputs.values(), seen.T, strict=True)))


@pytest.mark.parametrize("engine", ["layers", "tape", "jit"])
def test_one_run_has_the_same_outputs_in_every_cycle(case, engine):
    results = cn.Simulator(case.circuit, engine).simulate(case.inputs)
    assert list(results) == list(case.circuit.outputs)
    case.check(results)


@pytest.mark.parametrize("engine", ["layers", "tape", "jit"])
def test_a_run_among_others_has_the_same_outputs_and_flip_flops(case, engine):
    random, runs = np.random.default_rng(1), 3 if engine == "layers" else 70
    inputs = {name: random.integers(2, size=(CYCLES, runs)) for name in case.inputs}
    for name, values in case.inputs.items():
        inputs[name][:, -2] = values
    probes = [name for name in case.expected if name not in case.circuit.outputs]
    results = cn.Simulator(case.circuit, engine, probes=probes, compact=True).simulate(inputs)
    assert results.keys() == case.expected.keys()
    case.check(results, -2)
