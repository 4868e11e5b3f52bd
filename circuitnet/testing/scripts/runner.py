"""Running a script's commands on a chip, up to the first row that differs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from circuitnet.formats.hdl.folders import Folder
from circuitnet.formats.hdl.reader import NotBuilt
from circuitnet.formats.machine_code import read_words
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, Problem, Source, plural
from circuitnet.model.limits import limits
from circuitnet.system.files import read_source
from circuitnet.testing.primitives import refusal
from circuitnet.testing.results import Result
from circuitnet.testing.scripts import rows
from circuitnet.testing.scripts.bench import Bench
from circuitnet.testing.scripts.parser import (
    COMPARISONS,
    Column,
    Command,
    Variable,
    every_command,
    parse_script,
)
from circuitnet.testing.scripts.rows import Expected, Failure

_IDLE = frozenset({"tick", "tock", "eval", "echo", "clear-echo"})


class Script:
    """One run of a `.tst` file. `find` gives the chip that a name such as `Xor.hdl` stands for.

    With `keep`, `output` has the rows that belong in `output_file`, however the run ended.
    """

    def __init__(
        self,
        path: Path,
        find: Callable[[str], Circuit],
        only: Collection[str] | None = None,
        *,
        keep: bool = False,
    ) -> None:
        self.path, self._find, self._only, self._keep = path, find, only, keep
        self.circuit: Circuit | None = None
        self.output_file = f"{path.stem}.out"
        self.output: list[str] = []
        self._source = Source(str(path))
        self._loaded: Bench | None = None
        self._expected: Expected | None = None
        self._columns: list[tuple[Column, int]] = []
        self._header = ""
        self._matched = 0

    def run(self) -> Result:
        """A row that matches is a passed check. A file that is at fault raises `CircuitError`."""
        self._source = read_source(self.path)
        commands = parse_script(self._source)
        try:
            self._block(commands)
            if self._expected:
                self._expected.finish()
        except (Failure, NotBuilt) as failure:
            return Result(self.path.stem, self._matched, 1, [str(failure)])
        return Result(self.path.stem, self._matched, note="" if self._expected else "no compare-to")

    @property
    def _bench(self) -> Bench:
        return self._loaded or self._load(f"{self.path.stem}.hdl")

    def _load(self, file: str) -> Bench:
        self.circuit = self._find(file)
        if refused := refusal(self.circuit, self._only):
            raise Failure(*refused.failures)
        self._loaded = Bench(self.circuit)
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
            case "output", _:
                self._output()
            case "repeat", (int(times),):
                self._repeat(command.body, times)
            case "repeat" | "while", _:
                self._while(command)
            case "load", _:
                self._load(command.text)
            case "output-file", _:
                self.output_file = command.text
            case "compare-to", _:
                self._compare_to(command.text)
            case "output-list", _:
                self._list(command.columns)
            case "fill", (Variable() as part,):
                self._fill(part.name, command.text)

    def _beside(self, name: str) -> Path:
        path = self.path.parent / name.replace("\\", "/")
        return Folder(path.parent).file(path.name) or path

    def _compare_to(self, name: str) -> None:
        if self._expected:
            self._expected.finish()
        self._expected = Expected(read_source(self._beside(name)))

    def _list(self, columns: tuple[Column, ...]) -> None:
        self._columns = [(column, self._bench.width(column.variable)) for column in columns]
        cells = [rows.heading(*column) for column in self._columns]
        self._header = rows.row(cells)
        self._put(cells)

    def _output(self) -> None:
        if not self._columns:
            raise CircuitError("output needs an output-list before it")
        self._put([rows.cell(c, self._bench.get(c.variable), width) for c, width in self._columns])
        self._matched += self._expected is not None

    def _put(self, cells: list[str]) -> None:
        if self._keep:
            limits.check("result_bytes", len(self.output) * len(self._header), "bytes of output")
            self.output.append(rows.row(cells))
        names = [column.variable.text for column, _ in self._columns]
        if self._expected and (told := self._expected.check(cells, names, self._header)):
            outputs = self._bench.circuit.output_nodes
            stuck = [name for name in names if name in outputs and not outputs[name].any()]
            told += [f"    no part's output goes to {name!r}, so it is always 0" for name in stuck]
            raise Failure("\n".join(told))

    def _fill(self, name: str, file: str) -> None:
        bench, (words, _) = self._bench, read_words(self._beside(file))
        storage = bench.storage(name)
        if len(words) > storage.words:
            size = plural(len(words), "word")
            raise CircuitError(f"{file} has {size}, but {name} holds {storage.words:,}")
        if (block := storage.block(bench.simulator)) is not None:
            block[:] = 0
        for index, word in enumerate(words):
            storage.write(bench.simulator, index, word)
        bench.eval()

    def _repeat(self, body: tuple[Command, ...], times: int) -> None:
        if times and [command.verb for command in body] == ["tick", "tock"]:
            self._bench.run(times)
        else:
            for _ in range(times if body else 0):
                self._block(body)

    def _while(self, loop: Command) -> None:
        if self._ends(loop):
            return
        match loop.text, loop.operands:
            case "<>", (Variable(_, pin, None), int(key)) | (int(key), Variable(_, pin, None)) if (
                self._press(loop, pin, key)
            ):
                if not self._ends(loop):
                    message = f"key {key} is held down, but {pin!r} never shows it"
                    raise Failure(Problem(message, self._source, loop.line))
            case _:
                raise CircuitError(f"this {loop.verb} never ends: the chip's state only repeats")

    def _press(self, loop: Command, pin: str, key: int) -> bool:
        """Hold a key down, if the loop does nothing but wait and the chip has a keyboard."""
        bench = self._bench
        if pin not in bench.circuit.output_nodes or any(c.verb not in _IDLE for c in loop.body):
            return False
        try:
            bench.storage("Keyboard")
        except CircuitError:
            return False
        bench.set(Variable("Keyboard[]", "Keyboard", 0), key)
        return True

    def _ends(self, loop: Command) -> bool:
        """Run the loop. False if it comes back to an earlier state, found by Brent's method."""
        bench, marked = self._bench, None
        operands = [o for command in every_command((loop,)) for o in command.operands]
        timed = any(isinstance(o, Variable) and bench.is_time(o) for o in operands)
        for turn in count(1):
            if loop.text and not self._holds(loop):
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
        """Beside a pin of 16 bits or more, a number is signed as the pin is: %XFFFF is -1."""
        bench = self._bench
        variables = [o for o in loop.operands if isinstance(o, Variable)]
        width = max(map(bench.width, variables), default=0)

        def value(operand: Variable | int) -> int:
            if isinstance(operand, int):
                return operand if operand >> width else rows.signed(operand, width)
            got = bench.get(operand)
            return bench.time if isinstance(got, str) else rows.signed(got, bench.width(operand))

        return bool(COMPARISONS[loop.text](*map(value, loop.operands)))
