"""The first cycles from reset, laid end to end as one miter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from circuitnet.analysis.equivalence.deciding import decide
from circuitnet.analysis.equivalence.machine import DiffersInTime, TimedAig, agree, initial_bits
from circuitnet.analysis.equivalence.miter import Differs, Miter, check_time
from circuitnet.analysis.equivalence.ports import Pairing
from circuitnet.engine.runner import DEFAULT, Options
from circuitnet.logic.aig import FALSE, Aig
from circuitnet.logic.lowering import lower, read_contents
from circuitnet.model.circuit import Circuit, Memory


class _Run:
    """One circuit, cycle after cycle. A RAM of any size is just the list of writes so far."""

    def __init__(self, circuit: Circuit, aig: Aig) -> None:
        self._circuit, self._aig, self._state = circuit, aig, initial_bits(circuit)
        self._writes: dict[Memory, list[tuple[int, list[int], list[int]]]] = defaultdict(list)

    def cycle(self, inputs: Sequence[int]) -> list[int]:
        literals = lower(self._circuit, self._aig, [*inputs, *self._state], self._read)
        self._state = [literals[node] for node in self._circuit.next_state.tolist()]
        for memory in self._circuit.memories:
            if memory.is_ram and literals[memory.write] != FALSE:
                address, data = ([literals[n] for n in b] for b in (memory.address, memory.data))
                self._writes[memory].append((literals[memory.write], address, data))
        return literals

    def _read(self, memory: Memory, address: list[int]) -> list[int]:
        aig = self._aig
        word = read_contents(aig, memory, address)
        for write, place, data in self._writes[memory]:
            hit = aig.both(write, agree(aig, list(zip(place, address, strict=True))))
            word = [aig.mux(hit, old, new) for old, new in zip(word, data, strict=True)]
        return word


def check_cycles(
    pairing: Pairing, start: int, stop: int, deadline: float, options: Options = DEFAULT
) -> None:
    """Return if no inputs make the outputs differ in cycles `start` to `stop`, counted from 0."""
    count = len(pairing.inputs)
    size = stop * (pairing.first.neuron_count + pairing.second.neuron_count)
    aig = TimedAig(count * stop, deadline) if size > 200_000 else Aig(count * stop)
    first, second, pairs = _Run(pairing.first, aig), _Run(pairing.second, aig), []
    for cycle in range(stop):
        check_time(deadline)
        inputs = aig.inputs[cycle * count : (cycle + 1) * count]
        literals = first.cycle(inputs), second.cycle(pairing.for_second(inputs))
        if cycle >= start:
            pairs += pairing.output_pairs(*literals)
    try:
        decide(Miter(aig, pairs), deadline, options)
    except Differs as found:
        vector, mask = found.vectors[0], (1 << count) - 1
        raise DiffersInTime([vector >> cycle * count & mask for cycle in range(stop)]) from None
