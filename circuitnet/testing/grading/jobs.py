"""What one row of the gradebook checks: a script on a chip, or a proof against a reference."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from circuitnet.analysis.equivalence.pairing import Pairing
from circuitnet.formats.api import Settings
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError
from circuitnet.system.confinement import confined
from circuitnet.system.deadline import Deadline
from circuitnet.testing.grading.comparison import Comparison, Outcome
from circuitnet.testing.grading.search import Found, Misfit, NothingFound, Wanted, find_circuit
from circuitnet.testing.grading.submissions import Submission
from circuitnet.testing.primitives import refusal_of_work
from circuitnet.testing.scripts.chips import Chips
from circuitnet.testing.scripts.interpreter import Script
from circuitnet.timing.pulsing import pulsed
from circuitnet.transforms.nand import to_nand

# A proof ends by this much of its row's time, so that it can give up before the row is killed.
_PROOF_SHARE = 0.9


@dataclass(frozen=True)
class Grade:
    """`result` is pass, fail, error, timeout, undecided, or skip for a script that is to watch.

    The counts are those of the student's circuit, if there is one, which is in `file`.
    """

    result: str
    reason: str = ""
    file: str = ""
    gates: int | None = None
    depth: int | None = None
    nands: int | None = None


class Job(Protocol):
    def run(self, seconds: float) -> Grade:
        """Grade one row in this process, which is killed after `seconds`."""


def _counts(circuit: Circuit | None) -> Grade:
    """A failing grade, with the size of the circuit."""
    if circuit is None:
        return Grade("fail")
    nands = None
    with suppress(CircuitError):  # some have no form in NANDs alone, such as a loop of NORs
        nands = to_nand(circuit).neuron_count
    return Grade("fail", gates=circuit.neuron_count, depth=circuit.depth, nands=nands)


@dataclass(frozen=True)
class ScriptJob:
    """A script to run, where to find the student's chips, and what they may be made of."""

    script: Path
    chips: Chips
    only: Sequence[str] | None = None

    def run(self, seconds: float) -> Grade:
        script = Script(self.script, self.chips, self.only)
        result = script.run()
        grade = _counts(script.circuit)
        if result.failed:
            return replace(grade, reason="\n".join(result.failures))
        if result.passed:
            return replace(grade, result="pass")
        return replace(grade, result="skip", reason=result.note)


@dataclass(frozen=True)
class Reference:
    """The teacher's circuit, the names that a student's may have, and how to compare the two.

    The inputs in `clocks` are pulsed in `circuit` already. `settings` are for loading submissions.
    """

    circuit: Circuit
    names: Sequence[str]
    match: str = "name"
    clocks: Sequence[str] = ()
    settings: Settings = field(default_factory=Settings)

    def wanted(self) -> Wanted:
        circuit = self.circuit
        widths = [(width,) for width in (*circuit.inputs.values(), *circuit.outputs.values())]
        # If the reference's clock is an ordinary port, the student's must stay one.
        settings = self.settings.copy()
        settings["keep_clock"] = circuit.row != "cycle"
        sizes = list(dict.fromkeys([*filter(None, [circuit.sizes]), *widths]))
        return Wanted(self.names, sizes, settings, self._fitted)

    def _fitted(self, circuit: Circuit) -> Circuit:
        """A student's circuit as it is compared, with the reference's clock and `values`."""
        reference = self.circuit
        try:
            circuit = pulsed(circuit, self._clocks_of(circuit))
            if {reference.row, circuit.row} == {"cycle", "step"}:
                raise CircuitError(
                    f"a row of the reference is a {reference.row}, but one of {circuit.title!r} is"
                    f" a {circuit.row}; name the input that is the clock with --clock"
                )
            Pairing.of(reference, circuit, self.match)
        except CircuitError as error:
            heading, *problems = (line.strip() for line in str(error).split("\n"))
            words = "; ".join(problems).replace("first circuit", "reference")
            words = re.sub(r"\bthe second(?: circuit)?", "the submission", words)
            words = words.replace("match by position", "give --match position").replace("?;", "?")
            cause = f"the ports of {circuit.title!r} differ: {words}" if problems else heading
            raise Misfit(cause) from None
        # A proof tries only the inputs that constraints and `values` allow, so only the reference
        # may have a say in those.
        values = {n: v for n, v in circuit.encodings.items() if reference.encodings}
        if self.match == "name":
            ports = circuit.inputs | circuit.outputs
            values = {n: values.get(n, v) for n, v in reference.encodings.items() if n in ports}
        return replace(circuit, properties=(), encodings=values)

    def _clocks_of(self, circuit: Circuit) -> list[str]:
        """The inputs of a student's circuit that stand for the reference's implicit clock."""
        reference = self.circuit
        named = [*self.clocks, *reference.clock_names]
        clocks = [name for name in named if {name, name.rpartition("[")[0]} & circuit.inputs.keys()]
        if clocks or (reference.row, circuit.row) != ("cycle", "step"):
            return clocks
        spare = [name for name in circuit.inputs if name not in reference.inputs]
        return spare if [circuit.inputs[name] for name in spare] == [1] else []


@dataclass(frozen=True)
class ProofJob:
    """A submission to prove equal to the reference, and what it may be made of."""

    reference: Reference
    submission: Submission
    only: Sequence[str] | None = None

    def run(self, seconds: float) -> Grade:
        deadline, submission = Deadline(seconds * _PROOF_SHARE), self.submission
        try:
            with confined(submission.bounds):
                found = find_circuit(submission.path, self.reference.wanted())
        except (Misfit, NothingFound) as error:
            return Grade("fail", str(error))
        is_folder = os.path.isdir(submission.path)
        folder = submission.path if is_folder else os.path.dirname(submission.path) or os.curdir
        grade = replace(_counts(found.circuit), file=os.path.relpath(found.file, folder))
        try:
            result, reasons = self._judge(found, deadline)
        except CircuitError as error:
            result, reasons = "error", str(error).split("\n")
        notes = [f"note: {note.splitlines()[0]}" for note in found.notes]
        return replace(grade, result=result, reason="; ".join(map(str.strip, [*reasons, *notes])))

    def _judge(self, found: Found, deadline: Deadline) -> Outcome:
        if self.only is not None:
            bounds = self.submission.bounds
            if refused := refusal_of_work(found.circuit, self.only, bounds, found.written):
                return Outcome("fail", refused.failures[0].split("\n")[:1])
        reference = self.reference
        comparison = Comparison(reference.match, bool(reference.clocks), deadline)
        return comparison.outcome(reference.circuit, found.fitted)
