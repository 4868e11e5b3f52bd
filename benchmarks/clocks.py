"""Asynchronous resets, two clocks, and a loop that does not settle, on one core.

s38417 is rebuilt with a reset on every flip-flop, and with its flip-flops shared in turn between
two clock inputs. A row is then a step, in which each clock changes with probability a half and
every other input is random. The peers get the same gates and steps, and their outputs must be ours.
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import circuitnet as cn
from benchmarks.clocked_peer import from_gates
from benchmarks.measure import Row, best, corpus, faster, program, run, within
from circuitnet.model.controls import Element, StateBit

ROWS, ICARUS_ROWS = 20_000, 2_000

_BENCH = """module bench;
  reg [0:{inputs} - 1] rows [0:{rows} - 1], in = 0;
  wire [0:{outputs} - 1] out;
  integer row, count;
  top dut({pins});
  initial begin
    $readmemb("rows.txt", rows);
    if (!$value$plusargs("rows=%d", count)) count = 0;
    for (row = 0; row < count; row = row + 1) begin
      #1 in[0:{inputs} - 3] = rows[row][0:{inputs} - 3];
      #1 in = rows[row];
      #1 $display("%b", out);
    end
  end
endmodule
"""


def rows() -> Iterator[Row]:
    plain = cn.load(corpus("iscas89/s38417.bench"))
    with_reset = _rebuilt(
        plain, ["reset"], lambda _, d, pins: StateBit(Element.FLIP_FLOP, d, reset=pins[0])
    )
    times = [_ours(circuit, _random(circuit))[0] for circuit in (with_reset, plain)]
    yield within("s38417 with an asynchronous reset", times[0], "without", times[1], 1.3)

    split = _rebuilt(
        plain, ["a", "b"], lambda n, d, pins: StateBit(Element.OWN_CLOCK, d, clock=pins[n % 2])
    )
    inputs = _random(split)
    ours, outputs = _ours(split, inputs)
    with TemporaryDirectory() as folder:
        theirs, expected = from_gates(split, Path(folder)).simulate(inputs[..., None])
        assert np.array_equal(outputs, expected[..., 0])
        yield within("s38417 on two clocks, a step", ours, "Verilator", theirs, 2)
        theirs, expected = _icarus(Path(folder), inputs[:, :ICARUS_ROWS], len(outputs))
        assert np.array_equal(outputs[:, :ICARUS_ROWS], expected)
        yield faster("s38417 on two clocks, a step", ours, "Icarus", theirs, 30)
    yield within("reporting a ring among a million gates", _ring(), "allowed", 1, 1)


def _rebuilt(
    circuit: cn.Circuit, ports: list[str], store: Callable[[int, int, list[int]], StateBit]
) -> cn.Circuit:
    """The same gates with more inputs, and `store(number, d, new inputs)` for each flip-flop."""
    net = cn.Netlist(circuit.name)
    nets = net.nets
    given = [0, 1, *(nets.input(name)[0] for name in circuit.inputs)]
    pins = [nets.input(name)[0] for name in ports]
    wires = nets.wires(circuit.flip_flop_count)
    given += [nets.state_bit(store(number, d, pins)) for number, d in enumerate(wires)]
    net_of = np.concatenate([given, nets.count + np.arange(circuit.neuron_count)])
    nets.many_neurons(circuit.neurons, circuit.kinds, net_of[circuit.sources])
    for wire, driver in zip(wires, net_of[circuit.next_state].tolist(), strict=True):
        nets.drive(wire, driver)
    for name, nodes in circuit.output_nodes.items():
        nets.output(name, net_of[nodes].tolist())
    return net.build()


def _random(circuit: cn.Circuit) -> np.ndarray:
    return np.random.default_rng(0).integers(2, size=(len(circuit.inputs), ROWS), dtype=np.uint8)


def _ours(circuit: cn.Circuit, inputs: np.ndarray) -> tuple[float, np.ndarray]:
    """Seconds a row, and the outputs as `[port, row]`."""
    simulator = cn.Simulator(circuit, "jit", threads=1, compact=True)
    named = dict(zip(circuit.inputs, inputs, strict=True))
    outputs = np.array(list(simulator.simulate(named).values()))
    return best(lambda: simulator.simulate(named), 15) / ROWS, outputs


def _icarus(folder: Path, inputs: np.ndarray, outputs: int) -> tuple[float, np.ndarray]:
    """The same for the file that Verilator was given. Loading it is not timed."""
    pins = [f".i{n}(in[{n}])" for n in range(len(inputs))]
    pins += [f".o{n}(out[{n}])" for n in range(outputs)]
    sizes = {"inputs": len(inputs), "outputs": outputs, "rows": inputs.shape[1]}
    (folder / "bench.v").write_text(_BENCH.format(pins=", ".join(pins), **sizes))
    np.savetxt(folder / "rows.txt", inputs.T, "%d", delimiter="")
    run([program("iverilog"), "-o", "bench", "top.v", "bench.v"], folder)
    loading = best(lambda: run([program("vvp"), "bench"], folder), 2)
    start = time.perf_counter()
    printed = run([program("vvp"), "bench", f"+rows={inputs.shape[1]}"], folder)
    seconds = time.perf_counter() - start - loading
    return seconds / inputs.shape[1], np.array([list(map(int, row)) for row in printed.split()]).T


def _ring() -> float:
    """From the built circuit to the error, for three gates in a ring that six multipliers feed."""
    net = cn.Netlist("ring", feedback=True)
    a, b, y = net.input("a", 130), net.input("b", 130), net.wire(name="y")
    products = [net.add(cn.builders.multiplier(130), a, b) for _ in range(6)]
    is_odd = net.add(cn.OR, products[0][0], products[-1][-1])
    net.connect(y, net.add(cn.NAND, is_odd, net.add(cn.NOT, net.add(cn.NOT, y))))
    net.output("y", y)
    net.output("products", products)
    circuit = net.build()
    assert circuit.neuron_count > 10**6
    start = time.perf_counter()
    try:
        cn.simulate(circuit, a=[0, 1], b=1)
    except cn.CircuitError:
        return time.perf_counter() - start
    raise AssertionError("the ring settled")
