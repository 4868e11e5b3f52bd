"""Any number of vectors or cycles in constant memory: blocks of inputs in, blocks of rows out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from circuitnet.model.circuit import Circuit
from circuitnet.model.values import Array, Value, unsigned_type
from circuitnet.simulation.simulator import Simulator

# Rows times bits in a block: enough to repay a call of the simulator, and still fit in cache.
_BLOCK_BITS = 2**21
# Each column costs some calls a block, so a table of many columns needs longer blocks.
_FEWEST_ROWS, _ROWS_A_COLUMN, _MOST_BITS = 64, 4096, 2**25


class InputRows(NamedTuple):
    """So many rows of unsigned values, by port. An integer is held through all of them."""

    rows: int
    values: Mapping[str, Value]


class Stream:
    """Runs a circuit on block after block. If it is clocked, each row is the next cycle.

    `columns` holds the name and bits of each input, output and probe. An input that is also an
    output is there twice.
    """

    def __init__(self, circuit: Circuit | Simulator, probes: str | Iterable[str] = ()) -> None:
        if isinstance(circuit, Circuit):
            circuit = Simulator(circuit, probes=probes, compact=True)
        self.simulator, self.inputs = circuit, circuit.input_widths
        self.columns = [*self.inputs.items(), *self.simulator.output_widths.items()]
        bits = max(1, sum(bits for _, bits in self.columns))
        rows = max(_FEWEST_ROWS, _BLOCK_BITS // bits, min(_ROWS_A_COLUMN, _MOST_BITS // bits))
        self.block_rows = 1 << rows.bit_length() - 1

    def outputs(self, block: InputRows) -> dict[str, Array]:
        """An array for each output and probe."""
        if all(isinstance(value, int) for value in block.values.values()):
            return self.simulator.record(block.rows, block.values)
        return self.simulator.simulate(block.values)

    def rows(self, block: InputRows) -> list[Array]:
        """An array for each of `columns`."""
        given = ((block.values[name], width) for name, width in self.inputs.items())
        inputs = [
            np.full(block.rows, value, unsigned_type(width)) if isinstance(value, int) else value
            for value, width in given
        ]
        return [*inputs, *self.outputs(block).values()]

    def held(self, values: Mapping[str, int], count: int) -> Iterator[InputRows]:
        """The same inputs, `count` times."""
        for start in range(0, count, self.block_rows):
            yield InputRows(min(self.block_rows, count - start), values)

    def random(self, values: Mapping[str, int], count: int, seed: int) -> Iterator[InputRows]:
        """Uniform random values on the inputs that `values` does not hold.

        Each port has its own generator, so its values depend only on the seed and its position.
        """
        seeds = zip(self.inputs, np.random.SeedSequence(seed).spawn(len(self.inputs)), strict=True)
        sources = {name: np.random.PCG64(own) for name, own in seeds if name not in values}
        for rows, _ in self.held(values, count):
            drawn = {name: _draw(bits, self.inputs[name], rows) for name, bits in sources.items()}
            yield InputRows(rows, {**values, **drawn})


def _draw(source: np.random.PCG64, width: int, rows: int) -> Array:
    limbs, mask = -(-width // 64), (1 << width) - 1
    words = source.random_raw(rows * limbs)
    if limbs == 1:
        return words.astype(unsigned_type(width)) & mask
    numbers = words.astype("<u8").view(f"V{8 * limbs}").tolist()
    return np.array([int.from_bytes(octets, "little") & mask for octets in numbers], object)
