"""Resubstitution: giving gates other inputs, so that some gates are no longer needed.

The move that saves a neuron is `eliminate`, which finds a new gate for each of its readers. The
other moves save nothing themselves. They change which functions the network has, so that a later
elimination can succeed. Each new gate is proved on a window's truth tables (`windows`), or follows
from the old ones by arithmetic (`gates`), so the network is right after every move.
"""

from __future__ import annotations

from collections.abc import Collection
from math import log2
from random import Random

from circuitnet.shrinking.gates import Gate, gate_of, given_false, merged, overruled, overruling
from circuitnet.shrinking.identification import identify, identify_linear, peel
from circuitnet.shrinking.network import Network
from circuitnet.shrinking.windows import SIZES, Window, leaves_of, window_of

_MOST_READERS = 16  # a gate with more is seldom eliminated
# A gate with so many inputs and readers stays. Removing it would save one neuron, but add many
# weights, and take away a signal that a SAT solver needs to compare the result with its source.
_WIDE, _SHARED = 12, 4
_SPLITS = 3  # literals that are tried when a gate is split in two


class Resubstitution:
    """The moves on one network. Each says whether it changed anything.

    With `deferring`, a linear gate stays in the network, and costs nothing. Windows then stay
    small, and `dissolve` removes such gates afterwards.
    """

    def __init__(self, network: Network, random: Random, deferring: bool = False) -> None:
        self.network, self._random, self._deferring = network, random, deferring
        self._bounds = network.bounds

    def eliminate(self, node: int, may_split: bool = False) -> bool:
        """Remove a gate. With `may_split`, one reader may become two, which saves nothing."""
        network = self.network
        gate, before = network.gates[node], network.cost
        if node in network.shown or (gate.linear and self._deferring):
            return self.rewire(node)
        if len(network.readers[node]) > _MOST_READERS or self._is_worth_keeping(node):
            return False
        # Readers for which arithmetic has no answer are the likeliest to fail, so they go first.
        readers = sorted(network.readers[node], key=network.level.__getitem__)
        if len(readers) > 1:
            readers.sort(key=lambda each: merged(network.gates[each], node, gate) is not None)
        for reader in readers:
            if reader not in network.readers[node]:
                continue  # a change to an earlier reader has removed it
            if not self._do_without(reader, node):
                if not may_split or not self._split(reader, node):
                    network.undo()
                    return False
                may_split = False
        return network.keep_if(node not in network.gates and network.cost <= before)

    def linearise(self, node: int) -> bool:
        """Find that a gate equals a sum of other nodes."""
        network = self.network
        gate = network.gates[node]
        if gate.linear or node in network.shown:
            return False
        new = self._linear_gate(node, ())
        if new is None:
            return False
        before = network.cost
        network.put(node, new)
        return network.keep_if(
            (self._deferring or self._merge_into_readers(node)) and network.cost < before
        )

    def dissolve(self, node: int) -> bool:
        """Merge a gate into all of its readers, if arithmetic alone can."""
        network = self.network
        if node in network.shown or (self._deferring and network.gates[node].linear):
            return False
        most = network.cost - self._deferring  # a linear reader may have to become a real one
        return network.keep_if(self._merge_into_readers(node) and network.cost <= most)

    def wander(self, node: int) -> bool:
        """Make the first move that works."""
        return self.linearise(node) or self.eliminate(node, may_split=True) or self.rewire(node)

    def rewire(self, node: int) -> bool:
        """Give a gate other inputs, and where no reader can tell, another function."""
        network = self.network
        old, before = network.gates[node], network.cost
        if old.linear and self._deferring and node not in network.shown:
            return False
        new = self._refit(node, (), network.latest(node))
        if new is None or new == old:
            return False
        network.put(node, new)
        if len(new.reads) < 2 and node not in network.shown:
            self._merge_into_readers(node)
        is_narrow = len(new.reads) <= len(old.reads) + 1
        return network.keep_if(network.cost < before or (network.cost == before and is_narrow))

    def compare_words(self, node: int) -> bool:
        """Test many pairs of bits for equality at once, in place of an XOR for each pair.

        Take the pairs as the digits of two numbers of k bits, whose difference is d. With one more
        gate for `d > 0`, the sum `d - 2^k·(d > 0)` is 0 if they are equal, and negative if not.
        """
        network, before = self.network, self.network.cost
        gate = network.gates[node]
        heads = overruling(gate)
        pairs = {head: pair for head, _ in heads if (pair := self._unequal(head))}
        digits = int(min(log2(self._bounds.weight), len(pairs)))
        if len(pairs) < 3 or digits < 2:
            return False
        terms, left = [], list(pairs.values())
        while left:
            word, left = list(enumerate(left[:digits])), left[digits:]
            difference = [term for at, (a, b) in word for term in ((1 << at, a), (-1 << at, b))]
            terms += [*difference, (-1 << len(word), self._new_gate(gate_of(difference, 0)))]
        equal, value = gate_of(terms, 1), heads[0][1]
        rest = given_false(gate, pairs)
        if rest.reads or rest.bias == value:
            network.put(node, overruled(rest, self._new_gate(equal) ^ 1, value))
        else:
            network.put(node, equal.inverted() if value else equal)
        return network.keep_if(network.cost < before and network.are_edits_allowed())

    def _new_gate(self, gate: Gate) -> int:
        self.network.put(node := self.network.new_node(), gate)
        return 2 * node

    def _unequal(self, literal: int) -> tuple[int, int] | None:
        """Two literals that differ just when this one is true, if its gate serves only for that."""
        gates = self.network.gates
        gate = gates.get(literal >> 1)
        if not gate or len(gate.reads) != 3 or len(self.network.readers[literal >> 1]) > 1:
            return None
        for carry in gate.reads:
            pair = gate.without(carry)[0].reads
            if carry in gates and gates[carry].reads == pair:
                window = Window(self.network, literal >> 1, pair, [carry], 0, self._random)
                column = window.column_of(gate) ^ window.columns[pair[0]] ^ window.columns[pair[1]]
                if column in (0, window.ones):
                    return 2 * pair[0], 2 * pair[1] ^ (column ^ literal) & 1
        return None

    def hasten(self, node: int) -> bool:
        """Move a gate that is late to an earlier layer, by doing without its latest inputs."""
        network = self.network
        gate, latest = network.gates[node], network.level_of(network.gates[node]) - 2
        late = [read for read in gate.reads if network.level[read] > latest]
        if (
            latest + 2 <= network.due[node]
            or not late
            or not all(read in network.gates for read in late)
        ):
            return False
        new: Gate | None = gate
        for read in late:
            new = new and (merged(new, read, network.gates[read]) if read in new.reads else new)
        if not (new and self._bounds.allow(new)):
            new = self._refit(node, late, latest)
        if new is None:
            return False
        network.put(node, new)
        network.level[node] = network.level_of(new)
        return network.keep_if(True)

    def _is_worth_keeping(self, node: int) -> bool:
        network = self.network
        return len(network.gates[node].reads) >= _WIDE and len(network.readers[node]) >= _SHARED

    def _merge_into_readers(self, node: int) -> bool:
        if self._is_worth_keeping(node):
            return False
        network = self.network
        gates, inner = network.gates, network.gates[node]
        new = {}
        for reader in network.readers[node]:
            gate = merged(gates[reader], node, inner)
            if gate is None or not self._bounds.allow(gate):
                return False
            new[reader] = gate
        for reader in sorted(new, key=network.level.__getitem__):
            if reader in gates:
                network.put(reader, new[reader])
        return True

    def _do_without(self, node: int, unwanted: int) -> bool:
        """Give a node a gate that does not read one of its inputs."""
        network = self.network
        gate, new = network.gates[node], None
        if gate.linear and self._deferring and node not in network.shown:
            new = self._linear_gate(node, [unwanted])
        new = new or self._refit(node, [unwanted], network.latest(node))
        new = new or merged(gate, unwanted, network.gates[unwanted])
        if new is None or not self._bounds.allow(new):
            return False
        network.put(node, new)
        return True

    def _linear_gate(self, node: int, unwanted: Collection[int]) -> Gate | None:
        """A linear gate that equals the node's, and reads nothing unwanted."""
        gate = self.network.gates[node]
        window = window_of(self.network, node, gate, unwanted, self._random)
        if window is None:
            return None
        column, ones = window.column_of(gate), window.ones
        new = identify_linear(column, window.divisors(unwanted, self.network.latest(node)), ones)
        is_right = new and self._bounds.allow(new) and window.proves(new, column, column ^ ones)
        return new if is_right else None

    def _refit(self, node: int, unwanted: Collection[int], latest: float) -> Gate | None:
        """A gate that can stand for the node's, and reads nothing unwanted or too late."""
        core, heads = self._core(self.network.gates[node], unwanted)
        window = window_of(self.network, node, core, unwanted, self._random)
        if window is None:
            return None
        column, care = window.column_of(core), window.care()
        on, off = column & care, ~column & care
        new = identify(on, off, window.divisors(unwanted, latest), window.ones)
        if new is None or not window.proves(new, on, off):
            return None
        for literal, value in reversed(heads):
            new = overruled(new, literal, value)
        return new if self._bounds.allow(new) else None

    def _core(self, gate: Gate, unwanted: Collection[int]) -> tuple[Gate, list[tuple[int, bool]]]:
        """What is left of a wide gate without some inputs that overrule the rest, and those."""
        heads: list[tuple[int, bool]] = []
        while (excess := len(leaves_of(self.network, gate, unwanted)) - max(SIZES)) > 0:
            found = [head for head in overruling(gate) if head[0] >> 1 not in unwanted]
            if not found:
                break
            found = self._random.sample(found, min(excess, len(found)))
            heads += found
            gate = given_false(gate, [literal for literal, _ in found])
        return gate, heads

    def _split(self, node: int, unwanted: int) -> bool:
        """Replace a gate by two that do not read one of its inputs.

        The first new gate fires on those rows of one kind where some literal is true, and on none
        of the other kind. That may leave rows that one gate can tell apart.
        """
        network, random = self.network, self._random
        gate = network.gates[node]
        window = window_of(network, node, gate, [unwanted], self._random)
        if window is None:
            return False
        column, care, ones = window.column_of(gate), window.care(), window.ones
        on, off = column & care, ~column & care
        latest = network.latest(node)
        divisors = window.divisors([unwanted], latest)
        _, core_on, core_off, live = peel(on, off, divisors, ones)
        early = {each: c for each, c in divisors.items() if network.level[each] < latest}
        for table in list(live.values())[:_SPLITS]:
            some, others = (core_on, core_off) if random.random() < 0.5 else (core_off, core_on)
            half = some & (table if random.random() < 0.5 else ~table)
            first = identify(half, others, early, ones) if half else None
            if first is None or not self._bounds.allow(first):
                continue
            helper = network.new_node()
            window.columns[helper] = window.column_of(first)
            second = identify(on, off, {helper: window.columns[helper], **divisors}, ones)
            if second and self._bounds.allow(second) and window.proves(second, on, off):
                if helper in second.reads:
                    network.put(helper, first)
                network.put(node, second)
                return True
        return False
