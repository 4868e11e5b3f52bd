"""Plays the shipped game as a person does: it sees only the screen, and has only the keys."""

from itertools import pairwise

from circuitnet.hack import Computer

MILLISECOND = 2000
SHAPES = {
    "I": ["....", "####", "....", "...."],
    "O": ["....", ".##.", ".##.", "...."],
    "T": [".#.", "###", "..."],
    "S": [".##", "##.", "..."],
    "Z": ["##.", ".##", "..."],
    "J": ["#..", "###", "..."],
    "L": ["..#", "###", "..."],
}
DIGITS = [
    *("####.##.##.####", ".#.##..#..#.###", "###..#####..###", "###..#.##..####"),
    *("#.##.####..#..#", "####..###..####", "####..####.####", "###..#..#..#..#"),
    *("####.#####.####", "####.####..####"),
]


def turned(name, turns):
    """The (row, column) of each cell of a piece in its box, after turns to the right."""
    box = SHAPES[name]
    for _ in range(turns):
        box = ["".join(column) for column in zip(*box[::-1], strict=True)]
    return {(y, x) for y, line in enumerate(box) for x, dot in enumerate(line) if dot == "#"}


def outline(cells):
    top, left = min(y for y, _ in cells), min(x for _, x in cells)
    return {(y - top, x - left) for y, x in cells}


def name_of(cells):
    return next(name for name in SHAPES if outline(turned(name, 0)) == outline(cells))


def without_full_rows(cells):
    full = [y for y in range(20) if all((y, x) in cells for x in range(10))]
    return {(y + sum(row > y for row in full), x) for y, x in cells if y not in full}, len(full)


def dropped(piece, heap):
    while all(y < 19 and (y + 1, x) not in heap for y, x in piece):
        piece = {(y + 1, x) for y, x in piece}
    return piece


def merit(cells):
    heap, lines = without_full_rows(cells)
    heights = [max((20 - y for y, at in heap if at == x), default=0) for x in range(10)]
    holes = sum(heights) - len(heap)
    return 4 * lines - 3 * sum(heights) - 6 * holes - sum(abs(a - b) for a, b in pairwise(heights))


class Player:
    def __init__(self, hesitation=0):
        self.computer = Computer()
        self.heap = set()  # what the rules say has landed
        self.wait(600 + hesitation)
        self.tap("enter", then=200)

    def wait(self, milliseconds):
        self.computer.run(milliseconds * MILLISECOND)

    def tap(self, *keys, then=30):
        for key in keys:
            self.computer.hold(key)
            self.wait(15)
            self.computer.hold(0)
            self.wait(then)

    def tiles(self):
        """Light pixels, as [row, column, y, x]."""
        return (self.computer.screen[2:254, 4:508] == 0).reshape(21, 12, 42, 12).swapaxes(1, 2)

    def blocks(self, rows=slice(0, 20), columns=slice(16, 26)):
        """The cells of the well that show a block: only those have a solid top edge."""
        solid = self.tiles()[rows, columns, 0, 1:10].all(axis=-1)
        return {(int(y), int(x)) for y, x in zip(*solid.nonzero(), strict=True)}

    def falling(self):
        return self.blocks() - self.heap

    def preview(self):
        return name_of(self.blocks(slice(4, 8), slice(31, 37)))

    def letters(self, row, columns):
        dots = self.tiles()[row, columns, 1:11:2, 2:9:3]
        return ["".join(".#"[int(dot)] for dot in letter.flat) for letter in dots]

    def numbers(self):
        """The score, the lines and the level."""
        rows = (self.letters(row, slice(4, 9)) for row in (7, 13, 19))
        return tuple(int("".join(str(DIGITS.index(digit)) for digit in row)) for row in rows)

    def place(self):
        """Steer the new piece to a good place and drop it. Returns the lines that should go."""
        name = name_of(self.falling())
        choices = [
            (turns, left, dropped({(y, x + left) for y, x in shape}, self.heap))
            for turns in range(4)
            for shape in [outline(turned(name, turns))]
            for left in range(10 - max(x for _, x in shape))
        ]
        turns, left, piece = max(choices, key=lambda choice: merit(self.heap | choice[2]))
        self.tap(*["up"] * turns)
        steps = left - min(x for _, x in self.falling())
        self.tap(*["left" if steps < 0 else "right"] * abs(steps))
        self.heap, lines = without_full_rows(self.heap | piece)
        self.tap("space", then=350 if lines else 70)
        return lines
