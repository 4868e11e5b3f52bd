"""`equivalent`, which compares two circuits, and the `Verdict` that it returns.

It pairs the ports, and hands the circuits to the methods for combinational or for clocked circuits.
Those return when they have a proof, and raise an exception that carries the inputs when they find a
difference. A difference is reported only after ordinary simulation has confirmed it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

from circuitnet.analysis.equivalence.pairing import Pairing
from circuitnet.analysis.equivalence.sequential.bounded import can_start, check_cycles
from circuitnet.analysis.equivalence.sequential.product import SequenceDiffers
from circuitnet.engine.runner import Options
from circuitnet.model.bits import from_bits
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.unknowns import DONT_CARE
from circuitnet.system.collector import collector_paused
from circuitnet.system.deadline import Deadline, OutOfTime

if TYPE_CHECKING:
    from circuitnet.analysis.equivalence.replay import Replay
    from circuitnet.analysis.equivalence.sequential.portfolio import SequentialPortfolio
    from circuitnet.analysis.equivalence.sequential.settling import Rows

_LONGEST = 10**9  # seconds, which stand for no limit
_SETTLING_SECONDS = 2.0  # after a proof, the most that is spent on whether every row settles


@dataclass(frozen=True)
class Verdict:
    """The result of `equivalent`. It is true only if the circuits are proved equal.

    Attributes:
        status: "equal", "different", or "unknown" if there was neither a proof nor a difference.
        counterexample: A value for each input of the first circuit, under which the two differ.
            For clocked circuits each input has a list, with a value for each cycle.
        outputs: For each output that differs in the last cycle, the two circuits' values.
        cycles: For how many cycles from reset clocked circuits agree: under the counterexample if
            they are different, and under all inputs if the status is "unknown".
        memories: The rest of a counterexample. For each ROM that is filled from outside, it has the
            words that are read, by address. For clocked circuits it has a list, a cycle an entry.
        unsettled: "a" or "b", if the difference is that this circuit alone does not settle. With
            "equal", it is "both" if some rows settle in neither circuit, so that nothing is
            compared from there on, and "maybe" if such rows were neither found nor ruled out.
        dont_cares: Whether "equal" relies on the first circuit's don't-cares.
        clock_high: Whether `outputs` are the values while the last cycle's clock is 1. Such a
            difference shows in a waveform, but not in the values that `simulate` samples.

    Where the circuits' rows are steps, read "step" for "cycle".
    """

    status: Literal["equal", "different", "unknown"]
    counterexample: dict[str, Any] | None = None
    outputs: dict[str, tuple[Any, Any]] | None = None
    cycles: int = 0
    memories: dict[str, Any] | None = None
    unsettled: Literal["a", "b", "both", "maybe"] | None = None
    dont_cares: bool = False
    clock_high: bool = False

    def __bool__(self) -> bool:
        return self.status == "equal"

    def __repr__(self) -> str:
        known = ", ".join(f"{name}={value!r}" for name, value in vars(self).items() if value)
        return f"Verdict({known})"


def equivalent(
    a: Circuit | Neuron,
    b: Circuit | Neuron,
    match: str = "name",
    timeout: float | None = 60,
    *,
    clock: str | Iterable[str] | None = None,
    engine: str = "auto",
    threads: int | None = None,
) -> Verdict:
    """Prove that two circuits give the same outputs for all inputs, or find inputs that differ.

    Clocked circuits are compared in every cycle from reset. The constraints of both circuits are
    assumed to hold, and a ROM with no data may hold any words. `a` is the specification: where
    an explicit x or don't-care can change a bit of its output, `b` may give anything there.
    Ports must have the same `values`, and only listed ones are tried.

    Args:
        a, b: The circuits, or single neurons.
        match: "name" pairs their ports by name, and "position" pairs their bits in order.
        timeout: The seconds after which the verdict is "unknown". None sets no limit.
        clock: Inputs to pulse once a row, in whichever circuit has them.
        engine, threads: What tries every vector of combinational circuits, where that is quickest.

    Returns:
        A `Verdict`, which is true only if the circuits are proved equal.

    Example:
        >>> from circuitnet import builders, equivalent
        >>> equivalent(builders.adder(8), builders.fast_adder(8))
        Verdict(status='equal')
    """
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise CircuitError(f"timeout is a number of seconds above 0, not {timeout!r:.60}")
    deadline = Deadline(float(min(timeout or _LONGEST, _LONGEST)))
    a, b = as_circuit(a), as_circuit(b)
    if clock is not None:
        a, b = with_clocks(a, b, clock)
    _refuse_mixed_rows(a, b)
    options = Options(engine, threads)
    verdict = _compare_rows(a, b, match, options, deadline)
    if not verdict or (a.is_synchronous and b.is_synchronous):
        return verdict
    from circuitnet.analysis.equivalence.high_phase import HighPhase, needs_high_phase

    if not needs_high_phase(a, b):
        return verdict
    high = _compare_rows(HighPhase(a).build(), HighPhase(b).build(), match, options, deadline)
    if high:
        return replace(verdict, dont_cares=verdict.dont_cares or high.dont_cares)
    return _a_cycle_earlier(high)


def _a_cycle_earlier(verdict: Verdict) -> Verdict:
    """The verdict on two circuits, from that on their `HighPhase` copies, which lag by a cycle."""
    inputs, memories = (
        lists and {name: values[:-1] for name, values in lists.items()}
        for lists in (verdict.counterexample, verdict.memories)
    )
    cycles, differs = max(verdict.cycles - 1, 0), verdict.status == "different"
    return replace(
        verdict, counterexample=inputs, memories=memories, cycles=cycles, clock_high=differs
    )


def _compare_rows(
    a: Circuit, b: Circuit, match: str, options: Options, deadline: Deadline
) -> Verdict:
    """Compare the outputs as each row samples them."""
    pairing = Pairing.of(a, b, match)
    if not pairing.outputs:
        raise CircuitError(f"{_titles(pairing)} have no outputs, so there is nothing to compare")
    if a.encodings or b.encodings:
        from circuitnet.analysis.equivalence.port_values import with_listed_codes

        pairing = Pairing.of(*with_listed_codes(a, b, match), match)
    if DONT_CARE not in a.neurons:
        return _in_values(_Comparison(pairing, options).verdict(deadline), a)
    return _in_values(_with_dont_cares(pairing, options, deadline), a)


def _in_values(verdict: Verdict, circuit: Circuit) -> Verdict:
    """The same verdict, with the values that the codes of the circuit's ports stand for."""

    def values(name: str, codes: Any) -> Any:
        if name not in circuit.encodings:
            return codes
        if isinstance(codes, list | tuple):
            return type(codes)(values(name, code) for code in codes)
        return circuit.encodings[name].decode(codes, circuit.width(name))

    inputs, outputs = (
        ports and {name: values(name, codes) for name, codes in ports.items()}
        for ports in (verdict.counterexample, verdict.outputs)
    )
    return replace(verdict, counterexample=inputs, outputs=outputs)


def _with_dont_cares(pairing: Pairing, options: Options, deadline: Deadline) -> Verdict:
    """Compare with a specification that has explicit x's, as dont_cares.py describes."""
    from circuitnet.analysis.equivalence.dont_cares import Choices

    # A proof with each x as 0 shows that the don't-cares are not needed, and is the easiest.
    if verdict := _Comparison(pairing, options).verdict(deadline.within(deadline.left / 2)):
        return verdict
    cycles = verdict.cycles if verdict.status == "unknown" else 0
    choices, until = Choices(pairing), deadline.within(deadline.left * 0.8)
    with suppress(OutOfTime):
        while True:
            comparison = _Comparison(choices.pairing(), options)
            verdict = comparison.verdict(until)
            if verdict:
                return replace(verdict, dont_cares=True)
            if comparison.difference is None:
                cycles = max(cycles, verdict.cycles)
                break
            if verdict.unsettled == "b":
                return verdict
            if bits := choices.refine(*comparison.difference, until):
                return comparison.different(bits)
    # Three-valued logic leaves too many bits open to prove equality, but its differences are real.
    verdict = _Comparison(pairing.on_two_rails(), options).verdict(deadline)
    is_real = verdict.status == "different" and verdict.unsettled != "b"  # rails can hide a swing
    return verdict if is_real else Verdict("unknown", cycles=cycles)


def _refuse_mixed_rows(a: Circuit, b: Circuit) -> None:
    if {a.row, b.row} == {"step", "cycle"}:
        steps, cycles = ("first", "second") if a.row == "step" else ("second", "first")
        raise CircuitError(
            f"a row of the {cycles} circuit is a clock cycle, but the {steps} has no implicit"
            f" clock, so its rows are steps\nname the input that clocks the {steps} circuit,"
            " with --clock PORT (in Python, clock=)"
        )


class _Comparison:
    """The choice of methods for one pairing."""

    def __init__(self, pairing: Pairing, options: Options) -> None:
        self._pairing = self._replayed = pairing
        self._options = options
        self._is_clocked = pairing.first.is_clocked or pairing.second.is_clocked
        self._portfolio: SequentialPortfolio | None = None
        self._unsettled: Literal["both", "maybe"] | None = None
        self.difference: tuple[Replay, Sequence[int]] | None = None  # a run, and its vectors

    def verdict(self, deadline: Deadline) -> Verdict:
        try:
            # With the collector on, proving the EPFL hyp circuit equal to a balanced copy takes
            # 1.08 s of CPU time instead of 0.94 s.
            with collector_paused():
                self._compare(deadline)
        except SequenceDiffers as found:
            from circuitnet.analysis.equivalence.replay import replay

            self.difference = replay(self._replayed, found.vectors), found.vectors
            return self.different()
        except OutOfTime:
            return Verdict("unknown", cycles=self._portfolio.cycles if self._portfolio else 0)
        return Verdict("equal", unsettled=self._unsettled)

    def _compare(self, deadline: Deadline) -> None:
        pairing = self._pairing
        if pairing.first.is_synchronous and pairing.second.is_synchronous:
            self._prove(pairing, deadline)
            return
        from circuitnet.analysis.equivalence.sequential.settling import Rows

        rows = Rows(pairing)
        if lowered := rows.in_one_pass:
            if any(pairing.roms):  # filling them takes several looks at a row, which would store
                self._replayed = lowered
            self._prove(lowered, deadline)
            return
        try:
            rows.compare(self._prove, deadline)
        finally:
            self._portfolio = None  # what it counts may be passes
        if rows.may_both_be_stuck:
            self._check_settling(rows, deadline)

    def _check_settling(self, rows: Rows, deadline: Deadline) -> None:
        """Find out whether a proof covers rows that settle in neither circuit, or only those."""
        if not rows.can_settle(deadline):
            raise CircuitError(
                f"a loop does not settle in each of {_titles(self._pairing)}, whatever the"
                " inputs of the first row are, so there is nothing to compare"
            )
        until = deadline.within(min(_SETTLING_SECONDS, deadline.left))
        verdict = _Comparison(rows.against_settled(), self._options).verdict(until)
        if verdict.status == "different":
            self._unsettled = "both"
        elif not verdict or any(self._pairing.roms):
            self._unsettled = "maybe"

    def _prove(self, pairing: Pairing, deadline: Deadline) -> None:
        if pairing.is_constrained and not can_start(pairing, deadline):
            raise CircuitError(
                f"no inputs meet the constraints of {_titles(pairing)},"
                " so there is nothing to compare"
            )
        if self._is_clocked:
            from circuitnet.analysis.equivalence.sequential.portfolio import SequentialPortfolio

            self._portfolio = SequentialPortfolio(pairing, deadline)
            self._portfolio.run()
        else:
            check_cycles(pairing, 0, 1, deadline, self._options)

    def different(self, bits: Sequence[int] | None = None) -> Verdict:
        """The verdict for `difference`, cut short at the first cycle that differs.

        If `bits` is given, only those output bits count as differing.
        """
        from circuitnet.analysis.equivalence.replay import port_values

        assert self.difference
        (run, vectors), circuit = self.difference, self._pairing.first
        if (last := run.first_difference) is None:
            raise AssertionError("simulation does not confirm the counterexample")

        def shaped(lists: Mapping[str, list[Any]]) -> dict[str, Any]:
            return {k: v[: last + 1] if self._is_clocked else v[0] for k, v in lists.items()}

        inputs = shaped(port_values(circuit, vectors[: last + 1]))
        if last == len(run.first):
            return Verdict("different", inputs, {}, last, unsettled="b" if run.unsettled else "a")
        one, other = run.first[last].tolist(), run.second[last].tolist()
        if bits is not None:
            counted = set(bits)
            one = [value if at in counted else other[at] for at, value in enumerate(one)]
        outputs = {
            name: (from_bits(one[span]), from_bits(other[span]))
            for name, span in circuit.output_nodes.spans.items()
            if one[span] != other[span]
        }
        return Verdict("different", inputs, outputs, last, shaped(run.roms) or None)


def _titles(pairing: Pairing) -> str:
    return f"{pairing.first.title!r} and {pairing.second.title!r}"


def with_clocks(a: Circuit, b: Circuit, clock: str | Iterable[str]) -> list[Circuit]:
    """Both circuits, with each named input pulsed in whichever of them has it."""
    from circuitnet.timing.pulsing import pulsed

    names = list(clock) if isinstance(clock, Iterable) and not isinstance(clock, str) else [clock]

    def has(circuit: Circuit, name: object) -> bool:
        ports = {*circuit.inputs, *circuit.clock_names}
        return isinstance(name, str) and bool({name, name.rpartition("[")[0]} & ports)

    return [
        pulsed(one, [name for name in names if has(one, name) or not has(other, name)])
        for one, other in ((a, b), (b, a))
    ]
