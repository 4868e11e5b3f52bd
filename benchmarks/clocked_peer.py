"""Verilator as a cycle simulator under a tight C++ loop, given gates, words of gates, or RTL."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import circuitnet as cn
from benchmarks.bulk_peers import VERILATOR_FLAGS
from benchmarks.measure import best, program, run
from circuitnet.logic.aig import Aig
from circuitnet.logic.lowering import lower

# Beyond the flags for gates. On picorv32, the C++ compiler's -O3 is slower than its -O2.
RTL_FLAGS = ["--no-timing", "--noassert", "-CFLAGS", "-flto", "-LDFLAGS", "-flto=auto"]

# A cycle is the two calls of eval() that a rising edge needs, and a step is one. Held inputs are
# set once, and nothing is sampled until the clock has been stopped. Making a model is not timed.
_HARNESS = """
#include <chrono>
#include <cstdio>
#include <memory>
#include <vector>
#include "Vtop.h"
static inline void apply(Vtop& top, const Word* in) { APPLY }
static inline void sample(const Vtop& top, Word* out) { SAMPLE }
static inline void settle(Vtop& top) { SETTLE }
static inline void tick(Vtop& top) { TICK }

int main(int, char** argv) {
    const long runs = atol(argv[1]), cycles = atol(argv[2]), held = atol(argv[3]);
    const long at = atol(argv[4]);
    std::vector<Word> inputs(runs * cycles * INPUTS), outputs(runs * cycles * OUTPUTS);
    if (!fread(inputs.data(), sizeof(Word), inputs.size(), fopen("in.bin", "rb"))) return 1;
    double least = 1e9;
    for (int repeat = 0; repeat < 3; repeat++) {
        std::chrono::duration<double> taken{};
        const Word* in = inputs.data();
        Word* out = outputs.data();
        for (long run = 0; run < runs; run++) {
            auto model = std::make_unique<Vtop>();
            Vtop& top = *model;
            auto advance = [&](long count) {
                for (long cycle = 0; cycle < count; cycle++, in += INPUTS, out += OUTPUTS) {
                    apply(top, in); settle(top); sample(top, out); tick(top);
                }
            };
            advance(at);
            if (held) apply(top, in);
            settle(top);
            auto start = std::chrono::steady_clock::now();
            for (long cycle = 0; cycle < held; cycle++) { settle(top); tick(top); }
            auto middle = std::chrono::steady_clock::now();
            advance(cycles - at);
            taken += (held ? middle : std::chrono::steady_clock::now()) - start;
        }
        least = std::min(least, taken.count());
    }
    fwrite(outputs.data(), sizeof(Word), outputs.size(), fopen("out.bin", "wb"));
    printf("%.9f", least);
}
"""


class Verilated:
    """The module `top` of `top.v`, which Verilator builds in `folder`, in `build_seconds`.

    Its ports are `clk` if it `uses_clock`, then `i0`, `i1`, ... and `o0`, `o1`, ...
    """

    def __init__(
        self, circuit: cn.Circuit, folder: Path, *arguments: object, word: type | None = None
    ) -> None:
        """`arguments` go to Verilator, and `word` is a type that holds any port."""
        self.folder = folder
        widest = max((circuit.inputs | circuit.outputs).values())
        self.word = np.dtype(word or np.min_scalar_type(2**widest - 1))
        inputs, outputs = range(len(circuit.inputs)), range(len(circuit.outputs))
        macros = {
            "Word": f"{self.word}_t",
            "SETTLE": "top.clk = 0; top.eval();" if circuit.uses_clock else "top.eval();",
            "TICK": "top.clk = 1; top.eval();" if circuit.uses_clock else "",
            "INPUTS": len(inputs),
            "OUTPUTS": len(outputs),
            "APPLY": " ".join(f"top.i{n} = in[{n}];" for n in inputs),
            "SAMPLE": " ".join(f"out[{n}] = top.o{n};" for n in outputs),
        }
        lines = [f"#define {name} {value}" for name, value in macros.items()]
        (folder / "main.cpp").write_text("\n".join([*lines, _HARNESS]))
        command = [program("verilator"), *VERILATOR_FLAGS, "top.v", "main.cpp", *arguments]
        self.build_seconds = best(lambda: run(command, folder, CCACHE_DISABLE="1"), 1)

    def simulate(self, inputs: np.ndarray, held: int = 0, at: int = 0) -> tuple[float, np.ndarray]:
        """Seconds a cycle, and the outputs; both arrays are `[port, cycle, run]`.

        With `held`, so many more cycles come just before cycle number `at`, under its inputs, and
        only they are timed.
        """
        _, cycles, runs = inputs.shape
        inputs.T.astype(self.word, order="C").tofile(self.folder / "in.bin")
        command = [self.folder / "obj_dir" / "Vtop", runs, cycles, held, at]
        seconds = float(run(command, self.folder))
        outputs = np.fromfile(self.folder / "out.bin", self.word).reshape(runs, cycles, -1).T
        return seconds / (runs * (held or cycles)), outputs


def from_gates(circuit: cn.Circuit, folder: Path) -> Verilated:
    """The circuit's own gates in one module, with port names that Verilator leaves as they are."""
    net = cn.Netlist("top")
    inputs = [net.input(f"i{n}", width) for n, width in enumerate(circuit.inputs.values())]
    for n, output in enumerate(net.add(circuit, *inputs)):
        net.output(f"o{n}", output)
    cn.save(replace(net.build(), copies=()), folder / "top.v")
    return Verilated(circuit, folder)


def from_rtl(
    circuit: cn.Circuit, top: str, files: list[Path], folder: Path, training: np.ndarray
) -> Verilated:
    """The Verilog that the circuit was loaded from, whose clock is `clk`.

    It is built twice, for profile-guided optimisation on the inputs `training`.
    """
    ports, pins = ["input clk"], [".clk(clk)"]
    for direction, widths in ("input", circuit.inputs), ("output", circuit.outputs):
        for n, (name, width) in enumerate(widths.items()):
            ports.append(f"{direction} [{width - 1}:0] {direction[0]}{n}")
            pins.append(f".{name}({direction[0]}{n})")
    wrapper = f"module top({', '.join(ports)});\n{top} dut({', '.join(pins)});\nendmodule\n"
    (folder / "top.v").write_text(wrapper)

    def built(profile: str) -> Verilated:
        for old in folder.glob("obj_dir/*.[oa]"):
            old.unlink()
        flags = [*RTL_FLAGS, "-CFLAGS", profile, "-LDFLAGS", profile]
        return Verilated(circuit, folder, "--top-module", "top", *flags, *files)

    built("-fprofile-generate").simulate(training)
    return built("-fprofile-use")


class VerilatedWords(Verilated):
    """A netlist of one-bit ports, with every wire 64 runs wide. Packing the runs is not timed."""

    def __init__(self, circuit: cn.Circuit, folder: Path) -> None:
        aig = Aig(len(circuit.inputs) + len(circuit.initial))
        literals = lower(circuit, aig, aig.inputs)

        def wire(literal: int) -> str:
            return f"{'~' * (literal & 1)}n{literal >> 1}"

        ports = [f"input [63:0] i{n}" for n in range(len(circuit.inputs))]
        ports += [f"output [63:0] o{n}" for n in range(len(circuit.outputs))]
        lines = [f"module top(input clk, {', '.join(ports)});", "wire [63:0] n0 = 0;"]
        lines += [f"wire [63:0] n{1 + n} = i{n};" for n in range(len(circuit.inputs))]
        stored = range(1 + len(circuit.inputs), aig.first_gate)
        for node, initial in zip(stored, circuit.initial, strict=True):
            lines.append(f"reg [63:0] n{node} = {wire(int(initial == 1))};")
        for node in range(aig.first_gate, len(aig)):
            lines.append(f"wire [63:0] n{node} = {wire(aig.left[node])} & {wire(aig.right[node])};")
        for node, source in zip(stored, circuit.next_state, strict=True):
            lines.append(f"always @(posedge clk) n{node} <= {wire(literals[source])};")
        for n, node in enumerate(circuit.output_nodes.nodes):
            lines.append(f"assign o{n} = {wire(literals[node])};")
        (folder / "top.v").write_text("\n".join([*lines, "endmodule\n"]))
        super().__init__(circuit, folder, word=np.uint64)

    def simulate(self, inputs: np.ndarray, held: int = 0, at: int = 0) -> tuple[float, np.ndarray]:
        words = np.packbits(np.ascontiguousarray(inputs), axis=2).view(np.uint64)
        seconds, outputs = super().simulate(words, held, at)
        return seconds / 64, np.unpackbits(np.ascontiguousarray(outputs).view(np.uint8), axis=2)
