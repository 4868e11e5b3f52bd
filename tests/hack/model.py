"""The Hack computer one instruction at a time, in integers, with nothing from circuitnet."""

KEYBOARD = 0x6000

# What the named control words compute, from the instruction set's table; `y` is A or M.
NAMED = {
    0b101010: lambda d, y: 0,
    0b111111: lambda d, y: 1,
    0b111010: lambda d, y: -1,
    0b001100: lambda d, y: d,
    0b110000: lambda d, y: y,
    0b001101: lambda d, y: ~d,
    0b110001: lambda d, y: ~y,
    0b001111: lambda d, y: -d,
    0b110011: lambda d, y: -y,
    0b011111: lambda d, y: d + 1,
    0b110111: lambda d, y: y + 1,
    0b001110: lambda d, y: d - 1,
    0b110010: lambda d, y: y - 1,
    0b000010: lambda d, y: d + y,
    0b010011: lambda d, y: d - y,
    0b000111: lambda d, y: y - d,
    0b000000: lambda d, y: d & y,
    0b010101: lambda d, y: d | y,
}


def alu(x, y, control):
    """Any of the 64 control words, `zx` being the highest bit, on integers or arrays."""
    zx, nx, zy, ny, f, no = (control >> bit & 1 for bit in range(5, -1, -1))
    x, y = x * (1 - zx), y * (1 - zy)
    x, y = -1 - x if nx else x, -1 - y if ny else y
    out = x + y if f else x & y
    return (-1 - out if no else out) % 65536


class Machine:
    """`memory` is the RAM and then the screen. Every address above them reads `key`."""

    def __init__(self, program, memory=()):
        self.program = list(program)
        self.memory = [*memory, *[0] * (KEYBOARD - len(memory))]
        self.a = self.d = self.pc = self.key = 0

    def step(self, reset=False):
        at, address = self.pc % 32768, self.a % 32768
        word = self.program[at] if at < len(self.program) else 0
        self.pc = (self.pc + 1) % 65536
        if word < 0x8000:
            self.a = word
        else:
            self._compute(word, address)
        if reset:
            self.pc = 0

    def _compute(self, word, address):
        m = self.memory[address] if address < KEYBOARD else self.key
        y, control = m if word & 0x1000 else self.a, word >> 6 & 63
        out = NAMED[control](self.d, y) % 65536 if control in NAMED else alu(self.d, y, control)
        if word & (0b010 if out == 0 else 0b100 if out >= 0x8000 else 0b001):
            self.pc = self.a
        if word & 0b001000 and address < KEYBOARD:
            self.memory[address] = out
        if word & 0b010000:
            self.d = out
        if word & 0b100000:
            self.a = out
