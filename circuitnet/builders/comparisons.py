"""Circuits that compare two unsigned numbers."""

from circuitnet.builders.gates import or_reduce, xor
from circuitnet.builders.nands import Nands, tree
from circuitnet.builders.registry import builder
from circuitnet.model.circuit import Circuit

# How a span of `a` compares with the same span of `b`. A single place gives (at most, at least),
# and a join gives their opposites, (greater, less); the flag says which.
Order = tuple[bool, tuple[int, int]]


@builder("a[n], b[n] -> y", nands=lambda n: 7 * n - 2)
def equal(n: int) -> Circuit:
    """1 when the numbers are equal."""
    net = Nands("equal", n)
    pairs = zip(net.bus("a", n), net.bus("b", n), strict=True)
    [differ] = net.part(or_reduce(n), *(net.part(xor(), a, b)[0] for a, b in pairs))
    return net.build(y=net.not_(differ))


@builder("a[n], b[n] -> less, equal, greater", nands=lambda n: 9 * n)
def comparator(n: int) -> Circuit:
    """Says whether a is less than, equal to or greater than b."""
    net = Nands("comparator", n)

    def read(order: Order, strict: bool) -> tuple[int, int]:
        is_strict, (first, second) = order
        return (first, second) if is_strict == strict else (net.not_(first), net.not_(second))

    def join(low: Order, high: Order) -> Order:
        (low_greater, low_less), (at_most, at_least) = read(low, True), read(high, False)
        greater = net.nand(at_most, net.nand(at_least, low_greater))
        less = net.nand(at_least, net.nand(at_most, low_less))
        return True, (greater, less)

    places = map(net.compare, net.bus("a", n), net.bus("b", n))
    order = tree(join, [(False, place) for place in places])
    greater, less = read(order, True)
    return net.build(less=less, equal=net.and_(*read(order, False)), greater=greater)
