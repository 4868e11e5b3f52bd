"""`circuitnet grade`: a gradebook, from a reference circuit or from nand2tetris scripts."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import cast

import click

from circuitnet.analysis.equivalence.pairing import MATCHES
from circuitnet.cli import FAILED, FINE, arguments, loading
from circuitnet.cli.messages import complain
from circuitnet.formats.api import FORMATS, Settings, is_verilog, takes_library
from circuitnet.formats.lookup import find, is_built_in
from circuitnet.model.errors import CircuitError, printable
from circuitnet.simulation.output.text import csv_name, pad, text_width
from circuitnet.system.confinement import noting_reads
from circuitnet.system.files import (
    check_extension,
    extension_of,
    sparing_inputs,
    without_gz,
    writing,
)
from circuitnet.system.progress import ProgressBar
from circuitnet.system.threads import usable_cores
from circuitnet.testing.discovery import files_with_tests, is_visible
from circuitnet.testing.grading.jobs import Grade, Job, ProofJob, Reference, ScriptJob
from circuitnet.testing.grading.pool import Allowance, grade_all
from circuitnet.testing.grading.search import plain
from circuitnet.testing.grading.submissions import Submission, submissions
from circuitnet.testing.primitives import read_primitives, ready_made_parts
from circuitnet.testing.scripts.chips import Chips, refuse_as_output

_SCRIPT_COLUMNS = ("folder", "test", "result", "nands", "reason")
_PROOF_COLUMNS = ("submission", "result", "gates", "depth", "nands", "file", "reason")
_NUMBER_WIDTHS = {"gates": 5, "depth": 5, "nands": 7}
_MOST_JOBS = 4  # each may hold a RAM16K of NANDs, which takes a gigabyte
_LONGEST_SHOWN = 500  # characters of a reason, on the screen
_LONGEST_CELL = 30_000  # a spreadsheet's cell holds 32,767

Grades = Generator[Grade, None, None]
Grader = Callable[[Sequence[Job]], Grades]


@click.command("grade")
@click.argument("folders", metavar="FOLDER...", nargs=-1, required=True)
@click.option("--reference", metavar="CIRCUIT", help="The circuit that each must equal.")
@click.option(
    "--tests",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="Or the .tst scripts that each must pass.",
)
@click.option("--csv", "table", metavar="FILE", help="Also write the table as CSV.")
@click.option("--only", metavar="A,B", help="Allow only these gates and ready-made parts.")
@click.option("--timeout", metavar="S", default=60.0, help="Seconds for each row (default 60).")
@click.option(
    "--memory",
    metavar="GB",
    default=4.0,
    type=click.FloatRange(1, 10**6),
    help="Gigabytes for each row, on Linux (default 4).",
)
@click.option("--jobs", metavar="N", type=click.IntRange(1, 256), help="Rows to run at once.")
@click.option("--shipped-parts", is_flag=True, help="With --tests: use the shipped chips as parts.")
@click.option(
    "--match",
    type=click.Choice(MATCHES),
    help="Pair the ports by name (the default), or their bits in order.",
)
@arguments.top
@arguments.clock
@loading.settings
def command(
    folders: tuple[str, ...],
    reference: str | None,
    tests: str | None,
    table: str | None,
    only: str | None,
    timeout: float,
    memory: float,
    jobs: int | None,
    shipped_parts: bool,
    match: str | None,
    top: str | None,
    clocks: tuple[str, ...],
    settings: Settings,
) -> int:
    """Grade students' circuits against a reference, or by nand2tetris scripts.

    Each FOLDER is one student's work, and with --reference it may be a file. The exit status is 1
    unless every row passes; a script that is only for watching is skipped.

    \b
    Examples:
      circuitnet grade ada.v bob.cnet --reference full_adder --only nand --csv marks.csv
      circuitnet grade ada --tests projects --shipped-parts
    """
    if (reference is None) == (tests is None):
        raise click.UsageError("give either --reference CIRCUIT or --tests DIR")
    if tests is not None and (match or top or clocks or any(settings.values())):
        raise click.UsageError("the options for loading and comparing circuits need --reference")
    if reference is not None and shipped_parts:
        raise click.UsageError("--shipped-parts needs --tests")
    if missing := [path for path in folders if not os.path.lexists(path)]:
        raise CircuitError(f"there is no file or folder {printable(missing[0])}")
    arguments.check_timeout(timeout)
    if table is not None:
        refuse_as_output(table)
        check_extension(table, ".csv")
        folders = tuple(path for path in folders if Path(path) != Path(table))
    allowed = None if only is None else _allowed(only, settings)
    processes = jobs or min(usable_cores(), _MOST_JOBS)
    grader = partial(grade_all, allowance=Allowance(timeout, memory), processes=processes)
    if reference is None:
        book = _by_scripts(folders, str(tests), shipped_parts, allowed, grader)
    else:
        with sparing_inputs(table), noting_reads() as files:
            answer = _reference(reference, top, match or "name", clocks, settings)
        book = _by_reference(folders, answer, files, allowed, grader)
    rows = _print_rows(book)
    click.echo("\n" + "\n".join(_totals(rows)))
    if table is not None:
        _write(table, book.columns, rows)
    return FINE if {row["result"] for row in rows} - {"skip"} == {"pass"} else FAILED


@dataclass(frozen=True)
class _Gradebook:
    """The columns, the first cells of each row, and the grades that are to come."""

    columns: Sequence[str]
    labels: Sequence[Sequence[str]]
    grades: Grades
    first_grades: Sequence[Grade] = ()  # those that have been taken from `grades` already


def _allowed(only: str, settings: Settings) -> list[str]:
    """The list of `--only`. Any name may be a cell of a library."""
    cells = re.split(r"\s*,\s*", only.strip()) if settings["library"] else []
    return read_primitives(only, [*ready_made_parts(), *cells])


def _by_scripts(
    folders: Sequence[str], tests: str, shipped: bool, only: list[str] | None, grader: Grader
) -> _Gradebook:
    errors: list[CircuitError] = []
    paths = list(files_with_tests(tests, errors.append, ".tst"))
    if errors or not paths:
        raise errors[0] if errors else CircuitError(f"there is no .tst script in {tests}")
    scripts = [Path(os.path.relpath(path, tests)) for path in paths]
    students = _some(submissions(folders))
    if files := [each.path for each in students if os.path.isfile(each.path)]:
        raise CircuitError(
            f"{printable(files[0])} is a file; --tests takes a folder for each student"
        )
    rows = [(student, script) for student in students for script in scripts]
    work = [
        ScriptJob(Path(tests, s), Chips(Path(each.path), s.parent, shipped, each.bounds), only)
        for each, s in rows
    ]
    labels = [(student.path, script.with_suffix("").as_posix()) for student, script in rows]
    return _Gradebook(_SCRIPT_COLUMNS, labels, grader(work))


def _reference(
    spec: str, top: str | None, match: str, clocks: Sequence[str], settings: Settings
) -> Reference:
    # What the reference cannot take may still be meant for the submissions.
    taken, is_file = settings.copy(), not is_built_in(spec)
    if not (is_file and is_verilog(spec)):
        taken["parameters"] = taken["defines"] = None
    if not (is_file and takes_library(spec)):
        taken["library"] = None
    circuit = find(spec, top, **taken)
    # If the reference has the implicit clock, a clock that it lacks is the students' name for that.
    own = [name for name in clocks if name.partition("[")[0] in circuit.inputs]
    circuit = arguments.with_timing(circuit, own if circuit.row == "cycle" else clocks)
    if not circuit.outputs:
        raise CircuitError(f"{circuit.title} has no outputs, so there is nothing to compare")
    names = [circuit.name] if top else [circuit.name, without_gz(spec).stem]
    return Reference(circuit, names, match, clocks, settings)


def _by_reference(
    paths: Sequence[str],
    reference: Reference,
    files: list[Path],
    only: list[str] | None,
    grader: Grader,
) -> _Gradebook:
    """`files` are those that the reference was read from."""
    library = cast("Sequence[str]", reference.settings["library"] or ())
    if odd := [path for path in library if not os.path.isfile(path)]:
        raise CircuitError(f"--library takes files here, and {printable(odd[0])} is not one")
    shared = [Path(path).resolve() for path in library]

    def book_of(students: Sequence[Submission]) -> _Gradebook:
        work = [ProofJob(reference, student, only) for student in students]
        return _Gradebook(_PROOF_COLUMNS, [[each.path] for each in students], grader(work))

    students = _some(submissions(paths, files, shared))
    if len(students) > 1 or not os.path.isdir(folder := students[0].path):
        return book_of(students)
    names = sorted(filter(is_visible, os.listdir(folder)))
    entries = submissions((os.path.normpath(os.path.join(folder, n)) for n in names), files, shared)
    if len(entries) > 1:
        # One folder holds a whole class if at least two of its entries have a circuit that fits.
        if not any(_is_named_as(reference, each.path) for each in entries):
            book, first = book_of(entries), list[Grade]()
            for grade in book.grades:
                first.append(grade)
                if sum(bool(each.file) for each in first) == 2:
                    return replace(book, first_grades=first)
        complain(
            f"note: {folder} is taken for one student's work;"
            f" for a row for each file or folder in it, give {os.path.join(folder, '*')}"
        )
    return book_of(students)


def _is_named_as(reference: Reference, path: str) -> bool:
    """Whether this is a circuit's file with the reference's name, as a student's folder has."""
    is_named = plain(without_gz(path).stem) in map(plain, reference.names)
    return is_named and extension_of(path) in FORMATS


def _some(students: list[Submission]) -> list[Submission]:
    if not students:
        raise CircuitError("there is no student's work among these, so there is nothing to grade")
    return students


def _print_rows(book: _Gradebook) -> list[dict[str, str]]:
    """Print each row as soon as it is graded, and return them all."""
    widths = {"result": len("undecided" if "file" in book.columns else "timeout"), "file": 16}
    for heading, names in zip(book.columns, zip(*book.labels, strict=True), strict=False):
        widths[heading] = max(text_width(printable(name)) for name in (heading, *names))
    rows: list[dict[str, str]] = []
    with ProgressBar() as bar, bar.printing(), closing(book.grades):
        print(_line({heading: heading for heading in book.columns}, widths))
        for labels, grade in zip(book.labels, chain(book.first_grades, book.grades), strict=True):
            rest = (getattr(grade, column) for column in book.columns[len(labels) :])
            cells = [*labels, *("" if cell is None else str(cell) for cell in rest)]
            row = dict(zip(book.columns, cells, strict=True))
            row["reason"] = row["reason"].partition("\n")[0]
            rows.append({column: printable(cell) for column, cell in row.items()})
            print(_line(rows[-1], widths))
            bar.update("grading", len(rows), len(book.labels))
    return rows


def _line(row: dict[str, str], widths: dict[str, int]) -> str:
    cells = (
        pad(cell, _NUMBER_WIDTHS[column])
        if column in _NUMBER_WIDTHS
        else pad(_cut(cell, _LONGEST_SHOWN), widths.get(column, 0), left=True)
        for column, cell in row.items()
    )
    return "  ".join(cells).rstrip()


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]} ..."


def _totals(rows: list[dict[str, str]]) -> Iterator[str]:
    """A line for each student's scripts, or one for a class that has a row for each student."""
    results: dict[str, Counter[str]] = {}
    for row in rows:
        student = f"{row['folder']}: " if "folder" in row else ""
        results.setdefault(student, Counter())[row["result"]] += 1
    for student, counts in results.items():
        skipped = f", {counts['skip']} skipped" if counts["skip"] else ""
        undecided = f", {counts['undecided']} undecided" if counts["undecided"] else ""
        total = counts.total() - counts["skip"]
        yield f"{student}{counts['pass']} of {total} passed{skipped}{undecided}"


def _write(path: str, columns: Sequence[str], rows: list[dict[str, str]]) -> None:
    with writing(path) as file:
        # Excel needs this mark to read UTF-8, and a table in ASCII is better off without it.
        if not all(cell.isascii() for row in rows for cell in row.values()):
            file.write("\N{BYTE ORDER MARK}")
        file.write(",".join(columns) + "\n")
        for row in rows:
            cells = (
                cell
                if column in _NUMBER_WIDTHS or not cell
                else csv_name(_cut(cell, _LONGEST_CELL))
                for column, cell in row.items()
            )
            file.write(",".join(cells) + "\n")
