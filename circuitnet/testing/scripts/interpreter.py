"""Running a `.tst` script on a chip or a program, and deciding whether it passes.

Each row that the script outputs is compared with the next row of its `.cmp` file, and the first
that differs fails the script. So does comparing nothing, unless the script is only for watching. A
script that names no chip or no `.cmp` file gets those that its own file name suggests.

A loop that comes back to an earlier state can never end, so it is reported. The exception is a loop
that waits for a person to press a key: the interpreter then holds that key down itself.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PureWindowsPath

from circuitnet.formats.hack_binary import read_words
from circuitnet.formats.hdl.folders import Folder
from circuitnet.formats.hdl.reader import NotBuilt
from circuitnet.hack.assembler import read_program
from circuitnet.hack.computer import Computer
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, Problem, Source, plural
from circuitnet.model.limits import limits
from circuitnet.simulation.simulator import Simulator
from circuitnet.system.files import read_source
from circuitnet.testing.results import Result
from circuitnet.testing.scripts import rows
from circuitnet.testing.scripts.chips import PROGRAMS, Chips, Missing
from circuitnet.testing.scripts.parser import (
    COMPARISONS,
    Command,
    OutputColumn,
    Variable,
    every_command,
    parse_script,
)
from circuitnet.testing.scripts.rows import CompareFile, ScriptFailure
from circuitnet.testing.scripts.testbench import ProgramTestBench, TestBench

_IDLE = frozenset({"tick", "tock", "ticktock", "eval", "echo", "clear-echo"})


class _OnlyToWatch(Exception):
    """The script puts out no result, since it is meant for someone who watches the screen."""


class Script:
    """One run of a `.tst` file. `chips` finds the chip or the program that it loads.

    If `only` names some gates, a chip that is built from any others fails.
    With `keep`, `output` has the rows that belong in `output_file`, however the run ended.
    `circuit` is the chip under test; a program has none.
    """

    def __init__(
        self,
        path: Path,
        chips: Chips,
        only: Collection[str] | None = None,
        *,
        keep: bool = False,
    ) -> None:
        self.path, self._chips, self._allowed_gates, self._keep = path, chips, only, keep
        self.circuit: Circuit | None = None
        self.output_file = f"{path.stem}.out"
        self.output: list[str] = []
        self._source = Source(str(path))
        self._commands: list[Command] = []  # those inside loops too
        self._loaded: TestBench | None = None
        self._expected: CompareFile | None = None
        self._columns: list[tuple[OutputColumn, int]] = []
        self._header = ""
        self._matched = 0
        self._has_results = False  # whether any column shows more than an input or the time
        self._has_checked = False  # whether such a column has been held against a value

    def run(self) -> Result:
        """Run the script, and return a result that counts each matching row as a passed check.

        A row that differs is a failure, and so is a script that compares nothing. A script that is
        only for watching gives a result with a note and no checks. If the script or a file that it
        names cannot be read, this raises `CircuitError`.
        """
        self._source = read_source(self.path)
        commands = parse_script(self._source)
        self._commands = every_command(commands)
        default_cmp = Folder(self.path.parent).file(f"{self.path.stem}.cmp")
        if default_cmp and not self._uses("compare-to"):
            self._compare_to(default_cmp.name)
        try:
            self._block(commands)
            self._finish()
        except (ScriptFailure, NotBuilt) as failure:
            return Result(self.path.stem, self._matched, 1, [str(failure)])
        except _OnlyToWatch:
            return Result(self.path.stem, note="this script is for watching, and checks nothing")
        return Result(self.path.stem, self._matched)

    def _uses(self, verb: str) -> bool:
        return any(command.verb == verb for command in self._commands)

    def _finish(self) -> None:
        if self._expected:
            self._expected.finish()
        if self._has_checked:
            return
        if self._matched and not self._has_results:
            raise _OnlyToWatch
        cause = f"it has no compare-to, and there is no {self.path.stem}.cmp beside it"
        if self._expected:
            cause = f"it compares no output with a value in {self._expected.name}"
        self._matched = 0
        raise ScriptFailure(Problem(f"the script checks nothing: {cause}", self._source))

    @property
    def _bench(self) -> TestBench:
        return self._loaded or self._load_by_script_name()

    def _load_by_script_name(self) -> TestBench:
        """Load what the script is named for: `ALU-basic.tst` tests `ALU-basic`, or else `ALU`.

        The name of a program that the script puts in a ROM is left off too, as in `ComputerMax`.
        """
        stem = self.path.stem
        name = stem.partition("-")[0] or stem
        for command in self._commands:
            if command.verb == "fill":  # as in `ROM32K load Max.hack`
                name = name.removesuffix(PureWindowsPath(command.text).stem) or name
        suffix = ".asm" if self._uses("ticktock") else ".hdl"
        with suppress(Missing):
            return self._load(stem + suffix)
        return self._load(name + suffix)

    def _load(self, file: str) -> TestBench:
        if file.lower().endswith(PROGRAMS):
            self._loaded = ProgramTestBench(Computer(self._chips.program(file)))
        else:
            self.circuit, refused = self._chips.chip(file, self._allowed_gates)
            if refused:
                raise ScriptFailure(*refused.failures)
            self._loaded = TestBench(Simulator(self.circuit).in_codes())
        self._columns = [(c, self._loaded.width(c.variable)) for c, _ in self._columns]
        return self._loaded

    def _block(self, commands: tuple[Command, ...]) -> None:
        for command in commands:
            with self._at(command.line):
                self._do(command)

    @contextmanager
    def _at(self, line: int) -> Iterator[None]:
        try:
            yield
        except CircuitError as error:
            placed = (
                p if p.source else Problem(p.message, self._source, line) for p in error.problems
            )
            raise type(error)(*placed) from None

    def _do(self, command: Command) -> None:
        match command.verb, command.operands:
            case "set", (Variable() as variable, int(value)):
                self._bench.set(variable, value)
            case "eval" | "tick" | "tock", _:
                getattr(self._bench, command.verb)()
            case "ticktock", _:
                self._bench.run(1)
            case "output", _:
                self._output()
            case "repeat", (int(times),):
                self._repeat(command.body, times)
            case "repeat", _ if not self._expected and not self._uses("output"):
                raise _OnlyToWatch
            case "repeat" | "while", _:
                self._run_loop(command)
            case "load", _ if command.text:
                self._load(command.text)
            case "load", _:
                self._load_by_script_name()
            case "output-file", _:
                self.output_file = command.text
            case "compare-to", _:
                self._compare_to(command.text)
            case "output-list", _:
                self._list(command.columns)
            case "fill", (Variable() as part,):  # the parser's name for `<part> load file`
                self._fill(part.name, command.text)

    def _beside(self, name: str) -> Path:
        path = self.path.parent / name.replace("\\", "/")
        return Folder(path.parent).file(path.name) or path

    def _compare_to(self, name: str) -> None:
        if self._expected:
            self._expected.finish()
        self._expected = CompareFile(read_source(self._beside(name)))

    def _list(self, columns: tuple[OutputColumn, ...]) -> None:
        self._columns = [(column, self._bench.width(column.variable)) for column in columns]
        self._has_results |= any(self._bench.is_result(column.variable) for column in columns)
        cells = [rows.heading(*column) for column in self._columns]
        self._header = rows.row(cells)
        self._put(cells)

    def _output(self) -> None:
        if not self._columns:
            raise CircuitError("output needs an output-list before it")
        compared = self._expected.compared_columns() if self._expected else []
        self._put([rows.cell(c, self._bench.get(c.variable), width) for c, width in self._columns])
        self._matched += self._expected is not None
        self._has_checked = self._has_checked or any(
            self._bench.is_result(self._columns[place][0].variable) for place in compared
        )

    def _put(self, cells: list[str]) -> None:
        if self._keep:
            limits.check("result_bytes", len(self.output) * len(self._header), "bytes of output")
            self.output.append(rows.row(cells))
        names = [column.variable.text for column, _ in self._columns]
        if self._expected and (report := self._expected.check(cells, names, self._header)):
            outputs = self._bench.circuit.output_nodes
            stuck = [name for name in names if name in outputs and not outputs[name].any()]
            report += [
                f"    no part's output goes to {name!r}, so it is always 0" for name in stuck
            ]
            raise ScriptFailure("\n".join(report))

    def _fill(self, name: str, file: str) -> None:
        """Put a program's words in the memory part `name`, and zeros after them."""
        bench, path = self._bench, self._beside(file)
        words = read_program(path) if path.suffix.lower() == ".asm" else read_words(path)[0]
        part = bench.part(name)
        if len(words) > part.words:
            size = plural(len(words), "word")
            raise CircuitError(f"{file} has {size}, but {name} holds {part.words:,}")
        if (block := part.block(bench.simulator)) is not None:
            block[:] = 0
        for index, word in enumerate(words):
            part.write(bench.simulator, index, word)
        bench.eval()

    def _repeat(self, body: tuple[Command, ...], times: int) -> None:
        if times and [command.verb for command in body] in (["tick", "tock"], ["ticktock"]):
            self._bench.run(times)
        else:
            for _ in range(times if body else 0):
                self._block(body)

    def _run_loop(self, loop: Command) -> None:
        if self._loop_ends(loop):
            return
        awaited = _awaited_key(loop)
        if awaited is None or not self._press(loop, *awaited):
            raise CircuitError(f"this {loop.verb} never ends: the chip's state only repeats")
        if not self._loop_ends(loop):
            pin, key = awaited
            message = f"key {key} is held down, but {pin!r} never shows it"
            raise ScriptFailure(Problem(message, self._source, loop.line))

    def _press(self, loop: Command, pin: str, key: int) -> bool:
        """Hold a key down, if the loop does nothing but wait and the chip has a keyboard."""
        bench = self._bench
        if pin not in bench.circuit.output_nodes or any(c.verb not in _IDLE for c in loop.body):
            return False
        try:
            bench.part("Keyboard")
        except CircuitError:
            return False
        bench.set(Variable("Keyboard[]", "Keyboard", 0), key)
        return True

    def _loop_ends(self, loop: Command) -> bool:
        """Run the loop. False if it comes back to an earlier state, found by Brent's method."""
        bench, marked = self._bench, None
        operands = [o for command in every_command((loop,)) for o in command.operands]
        timed = any(isinstance(o, Variable) and bench.is_time(o) for o in operands)
        has_condition = bool(loop.text)  # a `while` has its comparison there, and a `repeat` none
        for turn in count(1):
            if has_condition and not self._holds(loop):
                break
            state = self._bench.state(), timed and self._bench.time
            if state == marked:
                return False
            if turn.bit_count() == 1:
                marked = state
            if turn > limits.script_turns:
                limits.check("script_turns", turn, f"turns of this {loop.verb}")
            self._block(loop.body)
        return True

    def _holds(self, loop: Command) -> bool:
        """Test a `while` loop's condition, whose operator, such as `<>`, is `loop.text`.

        A number is signed if the pin is, so %XFFFF equals -1 on 16 bits.
        """
        bench = self._bench
        variables = [o for o in loop.operands if isinstance(o, Variable)]
        width = max(map(bench.width, variables), default=0)

        def value(operand: Variable | int) -> int:
            if isinstance(operand, int):
                return operand if operand >> width else rows.signed(operand, width)
            got = bench.get(operand)
            return bench.time if isinstance(got, str) else rows.signed(got, bench.width(operand))

        return bool(COMPARISONS[loop.text](*map(value, loop.operands)))


def _awaited_key(loop: Command) -> tuple[str, int] | None:
    """The pin and the key code in a loop such as `while out <> 75`, or None for any other loop."""
    match loop.text, loop.operands:
        case "<>", (Variable(_, pin, None), int(key)) | (int(key), Variable(_, pin, None)):
            return pin, key
    return None
