"""ABC and Verilator as bulk simulators, each given the circuit in the form that suits it best."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import circuitnet as cn
from benchmarks.measure import best, program, run

VERILATOR_FLAGS = [
    "-O3",
    "--x-assign",
    "fast",
    "--x-initial",
    "fast",
    "-CFLAGS",
    "-march=native",
    "-MAKEFLAGS",
    "OPT_FAST=-O2",
    "-Wno-fatal",
    "-Wno-lint",
    "--cc",
    "--exe",
    "--build",
    "-j",
    "0",
]

_HARNESS = """
#include <chrono>
#include <cstdio>
#include <vector>
#include "Vtop.h"
int main() {
    Vtop top;
    std::vector<uint64_t> in(INPUTS * WORDS), out(OUTPUTS * WORDS);
    if (!fread(in.data(), 8, in.size(), fopen("in.bin", "rb"))) return 1;
    double least = 1e9;
    for (int repeat = 0; repeat < 5; repeat++) {
        auto start = std::chrono::steady_clock::now();
        for (long word = 0; word < WORDS; word++) {
            for (int i = 0; i < INPUTS; i++) top.x[i] = in[word * INPUTS + i];
            top.eval();
            for (int i = 0; i < OUTPUTS; i++) out[word * OUTPUTS + i] = top.y[i];
        }
        std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        least = std::min(least, taken.count());
    }
    fwrite(out.data(), 8, out.size(), fopen("out.bin", "wb"));
    printf("%.9f", least);
}
"""


def and_gates(circuit: cn.Circuit) -> Iterator[tuple[int, list[tuple[int, bool]]]]:
    """Each neuron of a circuit read from AIGER: the nodes that it ANDs, and which it inverts."""
    for node in range(circuit.first_neuron, circuit.node_count):
        terms = zip(circuit.reads(node).tolist(), circuit.neuron(node).weights, strict=True)
        yield node, [(source, weight < 0) for source, weight in terms]


def abc_seconds_a_vector(circuit: cn.Circuit, folder: Path) -> float:
    """`&sim` on random vectors, less its time to load.

    It drops logic that feeds no flip-flop, and stops when an output is 1. So every output gets
    a flip-flop, and the one output left is the AND of them all with one that is stuck at 0.
    """
    lines = [f"INPUT(n{node})" for node in circuit.input_nodes.nodes]
    lines += ["OUTPUT(keep0)", "stuck = DFF(stuck)", "n0 = BUFF(stuck)"]
    lines += [f"not{node} = NOT(n{node})" for node in range(circuit.node_count) if node != 1]
    lines += ["n1 = NOT(n0)"]
    for node, terms in and_gates(circuit):
        operands = [f"not{source}" if inverted else f"n{source}" for source, inverted in terms]
        lines.append(f"n{node} = AND({operands[0]}, {operands[-1]})")
    for bit, node in enumerate(circuit.output_nodes.nodes):
        lines += [f"q{bit} = DFF(n{node})", f"keep{bit} = AND(q{bit}, keep{bit + 1})"]
    lines.append(f"keep{len(circuit.output_nodes.nodes)} = BUFF(stuck)")
    (folder / "kept.bench").write_text("\n".join(lines) + "\n")

    def simulate(frames: int) -> None:
        script = f"read kept.bench; strash; zero; &get; &ps; &sim -W 512 -F {frames}"
        report = run([program("berkeley-abc", "abc"), "-c", script], folder)
        gates = int(re.search(r"and =\s*(\d+)", report)[1])
        assert gates >= 0.9 * circuit.neuron_count, report
        assert "asserted" not in report, report

    frames = max(10, 4_000_000 // circuit.neuron_count)
    extra = best(lambda: simulate(frames + 1), 3) - best(lambda: simulate(1), 3)
    return extra / (frames * 512 * 32)


def verilator_seconds(
    circuit: cn.Circuit, words: np.ndarray, expected: np.ndarray, folder: Path
) -> tuple[float, float]:
    """Verilator's time to build, and for each vector, with every wire 64 vectors wide."""
    inputs, outputs = len(words), len(expected)
    lines = [f"module top(input [63:0] x[{inputs}], output [63:0] y[{outputs}]);"]
    lines += ["wire [63:0] n0 = 0, n1 = ~64'b0;"]
    lines += [f"wire [63:0] n{n} = x[{bit}];" for bit, n in enumerate(circuit.input_nodes.nodes)]
    for node, terms in and_gates(circuit):
        operands = [f"{'~' * inverted}n{source}" for source, inverted in terms]
        lines.append(f"wire [63:0] n{node} = {' & '.join(operands)};")
    lines += [f"assign y[{bit}] = n{node};" for bit, node in enumerate(circuit.output_nodes.nodes)]
    (folder / "top.v").write_text("\n".join([*lines, "endmodule\n"]))
    sizes = f"#define INPUTS {inputs}\n#define OUTPUTS {outputs}\n#define WORDS {words.shape[1]}L"
    (folder / "main.cpp").write_text(sizes + _HARNESS)
    words.T.tofile(folder / "in.bin")

    command = [program("verilator"), *VERILATOR_FLAGS, "top.v", "main.cpp"]
    build = best(lambda: run(command, folder, CCACHE_DISABLE="1"), 1)
    seconds = float(run([folder / "obj_dir" / "Vtop"], folder))
    assert np.array_equal(np.fromfile(folder / "out.bin", np.uint64), expected.T.ravel())
    return build, seconds / (64 * words.shape[1])
