"""Verilog through Yosys: time to the first cycle, deep memories, and a processor.

The processor is the system of docs/riscv.md, running that page's firmware, beside Icarus and
Verilator on the same RTL. Verilator takes independent runs one after another, so a sample of them
is timed. With the memory in Python, the same loop drives Verilator by one ctypes call a cycle.
"""

import ctypes
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pythondata_cpu_picorv32 import data_file

import circuitnet as cn
from benchmarks.bulk_peers import VERILATOR_FLAGS
from benchmarks.clocked_peer import RTL_FLAGS, from_rtl
from benchmarks.measure import COMMAND, Row, best, faster, program, python, run, within

PICORV32 = Path(data_file("picorv32.v"))
PAGE = Path(__file__).parent.parent / "docs/riscv.md"
CYCLES = 200_000
RUNS, SAMPLED_RUNS = 512, 8
COMPARED_CYCLES = 200

_FIRST_CYCLE = """
import os, re, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import circuitnet as cn
circuit = cn.load(sys.argv[2:], top=sys.argv[1])
cn.Simulator(circuit).run(1, dict.fromkeys(circuit.inputs, 0))
"""

# Yosys is a child process, so the peak is the larger of the two.
_PEAK = """
import resource
ours = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(max(ours, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) * 1024 / 1e6)
"""

_FIRMWARE = """
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import circuitnet as cn
simulator = cn.Simulator(cn.load(sys.argv[2:], top="system"))
simulator.run(4, resetn=0)
simulator.run(int(sys.argv[1]), resetn=1)
"""

_RAM = """
module ram(input clk, input [{bits} - 1:0] a, b, input [3:0] lanes, input [31:0] d,
           output reg [31:0] p, q);
  reg [31:0] words [0:(1 << {bits}) - 1];
  integer i;
  always @(posedge clk) begin
    for (i = 0; i < 4; i = i + 1) if (lanes[i]) words[a][8 * i +: 8] <= d[8 * i +: 8];
    p <= words[a];
    q <= words[b];
  end
endmodule
"""

_BENCH = """
module bench;
  reg clk = 0, resetn = 0;
  wire [31:0] result;
  system dut(.clk(clk), .resetn(resetn), .result(result));
  integer cycles;
  initial begin
    if (!$value$plusargs("cycles=%d", cycles)) cycles = 0;
    repeat (4) begin #1 clk = 1; #1 clk = 0; end
    resetn = 1;
    repeat (cycles) begin #1 clk = 1; #1 clk = 0; end
    $display("%0d", result);
  end
endmodule
"""

# One call is a whole cycle, and moves only the ports that the memory uses.
_LIBRARY = """
#include "Vpicorv32.h"
static Vpicorv32 cpu;
extern "C" {
struct { uint32_t valid, address, data, lanes; } bus;
void cycle(int resetn, int ready, uint32_t word) {
    cpu.resetn = resetn; cpu.mem_ready = ready; cpu.mem_rdata = word;
    cpu.clk = 0; cpu.eval();
    bus = {cpu.mem_valid, cpu.mem_addr, cpu.mem_wdata, cpu.mem_wstrb};
    cpu.clk = 1; cpu.eval();
}
}
"""


class _Bus(ctypes.Structure):
    _fields_ = [(name, ctypes.c_uint32) for name in ("valid", "address", "data", "lanes")]


def first_cycle(top: str, files: Sequence[Path]) -> float:
    """Seconds for a whole process that loads a design and runs one row."""
    return best(lambda: python(_FIRST_CYCLE, top, *files), 3)


def rows() -> Iterator[Row]:
    seconds = first_cycle("picorv32", [PICORV32])
    yield within("picorv32, from source to the first cycle", seconds, "a budget of", 1, 1)
    with TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in re.findall(r'title="(.*)"\n((?s:.*?))```', PAGE.read_text("utf-8")):
            (folder / file).write_text(text)
        for part in _one_assign, _deep_memory, _beside_icarus, _beside_verilator, _from_python:
            yield from part(folder)


def _one_assign(folder: Path) -> Iterator[Row]:
    # The command starts no BLAS threads, so the peer is spared them too.
    numpy = best(lambda: run([sys.executable, "-c", "import numpy"], OPENBLAS_NUM_THREADS="1"), 9)
    (folder / "and2.v").write_text("module and2(input a, b, output y); assign y = a & b; endmodule")
    ours = best(lambda: run([*COMMAND, "run", "and2.v", "a=1", "b=1"], folder), 9)
    yield within("A module of one `assign`, whole command", ours, "`import numpy`", numpy, 5)


def _deep_memory(folder: Path) -> Iterator[Row]:
    def measure(bits: int) -> tuple[float, float]:
        """Seconds, and the peak in megabytes."""
        path = folder / "ram.v"
        path.write_text(_RAM.format(bits=bits))
        return first_cycle("ram", [path]), float(python(_FIRST_CYCLE + _PEAK, "ram", path))

    (short, small), (long, large) = measure(12), measure(22)
    work, allowed = "A RAM of 2^22 words, to the first cycle", small + 4 * 2**22 / 1e6
    yield within(work, long, "2^12 words", short, 1.2)
    peer = f"2^12 words and the words themselves {allowed:.0f} MB"
    yield Row(work, f"{large:.0f} MB", peer, large / allowed, at_most=1.1)


def _beside_icarus(folder: Path) -> Iterator[Row]:
    (folder / "bench.v").write_text(_BENCH)
    files = [PICORV32, folder / "system.v"]
    command = [program("iverilog"), "-s", "bench", "-o", "bench", "bench.v", *files]
    building = best(lambda: run(command, folder), 1)
    starting = best(lambda: run([program("vvp"), "bench"], folder), 3)
    printed: list[str] = []
    command = [program("vvp"), "bench", f"+cycles={CYCLES}"]
    theirs = best(lambda: printed.append(run(command, folder)), 2)

    simulator = cn.Simulator(cn.load(files, top="system"))
    simulator.run(4, resetn=0)
    assert simulator.run(CYCLES, resetn=1)["result"] == int(printed[0].split()[-1]) > 0
    ours = best(lambda: simulator.run(CYCLES))
    work = "picorv32 with its memory in Verilog"
    yield faster(f"{work}, a cycle", ours / CYCLES, "Icarus", (theirs - starting) / CYCLES, 15)
    ours = best(lambda: python(_FIRMWARE, CYCLES, *files), 2)
    yield faster(f"{work}, {CYCLES:,} cycles from source", ours, "Icarus", building + theirs)


def _beside_verilator(folder: Path) -> Iterator[Row]:
    files = [PICORV32, folder / "system.v"]
    system = cn.load(files, top="system")
    peer = from_rtl(system, "system", files, folder, np.arange(CYCLES)[None, :, None] >= 4)
    for runs, work, target in (1, "one run", 0.2), (RUNS, f"{RUNS} runs", 5):
        # Each run leaves reset in a different cycle, so they are not in step.
        lead = 4 + runs
        resetn = (np.arange(lead + COMPARED_CYCLES)[:, None] >= 4 + np.arange(runs)).astype("u1")
        sample = np.linspace(0, runs - 1, min(runs, SAMPLED_RUNS), dtype=int)
        theirs, expected = peer.simulate(resetn[None, :, sample], held=CYCLES, at=lead)

        simulator = cn.Simulator(system, "jit", threads=1)
        simulator.simulate(resetn=resetn[:lead])
        simulator.run(CYCLES, resetn=1)
        outputs = np.array(list(simulator.simulate(resetn=resetn[lead:]).values()))
        assert np.array_equal(outputs[..., sample], expected[:, lead:])
        assert outputs[-1].all(), "every run has stored a result"
        cycles = CYCLES if runs == 1 else CYCLES // 10
        ours = best(partial(simulator.run, cycles, resetn=1)) / (cycles * runs)
        yield faster(f"picorv32, {work}, a cycle", ours, "Verilator on the RTL", theirs, target)


def _from_python(folder: Path) -> Iterator[Row]:
    (folder / "library.cpp").write_text(_LIBRARY)
    command = [program("verilator"), *VERILATOR_FLAGS, *RTL_FLAGS, "--top-module", "picorv32"]
    command += ["-CFLAGS", "-fPIC -fno-semantic-interposition", "-LDFLAGS", "-shared"]
    run([*command, "--Mdir", "library", "-o", "cpu.so", PICORV32, "library.cpp"], folder)
    library = ctypes.CDLL(str(folder / "library" / "cpu.so"))
    simulator = cn.Simulator(cn.load(PICORV32, top="picorv32"), "jit")
    words = [line.split()[0] for line in (folder / "firmware.hex").read_text().splitlines()]
    firmware = b"".join(bytes.fromhex(word)[::-1] for word in words).ljust(4096, b"\0")

    results: list[tuple[int, int, bytearray]] = []
    ours = best(lambda: results.append(_our_sieve(simulator, bytearray(firmware))))
    theirs = best(lambda: results.append(_their_sieve(library, bytearray(firmware))))
    assert all(result == results[0] for result in results)
    cycles, work = results[0][0], "picorv32 with its memory in Python, a cycle"
    yield faster(work, ours / cycles, "Verilator through ctypes", theirs / cycles, 0.5)


# The next two are one loop written twice, since a layer over both would be timed as well.
def _our_sieve(cpu: cn.Simulator, memory: bytearray) -> tuple[int, int, bytearray]:
    """Run from reset until the firmware stores its result: the cycles, that, and the memory."""
    inputs = dict.fromkeys(cpu.input_widths, 0)
    cpu.run(4, inputs)
    inputs["resetn"] = 1
    for cycle in range(CYCLES):
        bus = cpu.simulate(inputs)
        inputs["mem_ready"] = ready = bus["mem_valid"] & ~inputs["mem_ready"]
        if ready:
            if bus["mem_addr"] >= len(memory):
                return cycle, bus["mem_wdata"], memory
            word = _access(memory, bus["mem_addr"], bus["mem_wdata"], bus["mem_wstrb"])
            inputs["mem_rdata"] = word
    raise AssertionError("the firmware stored no result")


def _their_sieve(library: ctypes.CDLL, memory: bytearray) -> tuple[int, int, bytearray]:
    advance, bus, ready, word = library.cycle, _Bus.in_dll(library, "bus"), 0, 0
    advance.restype = None
    for _ in range(4):
        advance(0, 0, 0)
    for cycle in range(CYCLES):
        advance(1, ready, word)
        ready = bus.valid & ~ready
        if ready:
            if bus.address >= len(memory):
                return cycle, bus.data, memory
            word = _access(memory, bus.address, bus.data, bus.lanes)
    raise AssertionError("the firmware stored no result")


def _access(memory: bytearray, address: int, data: int, lanes: int) -> int:
    word = int.from_bytes(memory[address : address + 4], "little")
    if lanes:
        for lane in range(4):
            if lanes >> lane & 1:
                memory[address + lane] = data >> 8 * lane & 0xFF
    return word
