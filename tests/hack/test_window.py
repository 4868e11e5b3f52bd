"""The window on SDL's dummy driver, with a pretend wall clock."""

import math
import os
from itertools import count

import pytest

from circuitnet import CircuitError
from circuitnet.hack import Computer, assemble
from circuitnet.hack.pacing import Pacer, read_speed

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
pygame = pytest.importorskip("pygame")
from circuitnet.hack import window as module  # noqa: E402

# Lists each change of the keyboard from address 100 on. R0 is the last code, and R1 the count.
LOGGER = """(WAIT) @KBD D=M @R0 D=D-M @WAIT D;JEQ @R0 M=D+M @R1 MD=M+1 @99 D=D+A @R2 M=D
@R0 D=M @R2 A=M M=D @WAIT 0;JMP"""


@pytest.fixture
def window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_NO_SIGNAL_HANDLERS", "1")
    monkeypatch.setattr(module, "perf_counter", count(step=1 / 180).__next__)
    yield module.Window(Computer(assemble("\n".join(LOGGER.split()))), 1_000_000)
    pygame.quit()


def down(key, text="", mod=0):
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key, unicode=text, mod=mod))


def up(key):
    pygame.event.post(pygame.event.Event(pygame.KEYUP, key=key))


def frames(window, number=60):
    for _ in range(number):
        window.frame()


def seen(window):
    frames(window)
    return [window.computer[100 + index] for index in range(window.computer[1])]


def test_taps_within_one_frame_all_arrive_with_the_courses_codes(window):
    keys = [(pygame.K_RETURN, "\r"), (pygame.K_a, "a"), (pygame.K_a, "a"), (pygame.K_1, "!")]
    keys += [(pygame.K_LSHIFT, ""), (pygame.K_ESCAPE, "\x1b"), (pygame.K_F12, ""), (228, "ä")]
    for key, text in keys:
        down(key, text)
        up(key)
    assert seen(window) == [128, 0, 65, 0, 65, 0, 33, 0, 140, 0, 152, 0]


def test_a_held_arrow_comes_back_after_a_tap_but_a_letter_does_not(window):
    for held, text in [(pygame.K_LEFT, ""), (pygame.K_b, "b")]:
        down(held, text)
        down(pygame.K_UP)
        up(pygame.K_UP)
        up(held)
    assert seen(window) == [130, 131, 130, 0, 66, 131, 0]


def test_losing_the_focus_lets_go_of_the_keys(window):
    down(pygame.K_DOWN)
    pygame.event.post(pygame.event.Event(pygame.WINDOWFOCUSLOST))
    assert seen(window) == [133, 0]


def test_the_window_shows_the_screen_at_twice_its_size(window):
    window.computer[16384 + 32] = 0b10
    window.frame()
    surface = pygame.display.get_surface()
    dark = {(x, y) for x in range(8) for y in range(8) if surface.get_at((x, y)).r < 128}
    assert dark == {(2, 2), (2, 3), (3, 2), (3, 3)}


def test_the_rate_is_held_shown_and_adjustable(window):
    frames(window, 100)
    assert window.status.startswith("1.00 MHz (set to 1.00 MHz)")
    down(pygame.K_MINUS, "-", pygame.KMOD_LCTRL)
    frames(window, 70)
    assert window.status.startswith("500.0 kHz (set to 500.0 kHz)")
    assert seen(window) == []


def test_show_returns_when_the_window_is_closed(window):
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    window.computer.show("1kHz")
    assert not pygame.display.get_init()


def test_a_display_that_cannot_be_opened_is_a_clear_error(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "no such driver")
    monkeypatch.setenv("SDL_NO_SIGNAL_HANDLERS", "1")
    with pytest.raises(CircuitError, match=r"(?s)cannot open a window.*--cycles"):
        Computer([0]).show()


@pytest.mark.parametrize(("speed", "rate"), [(3, 3), (50_000, 50_000), (1e9, 1e6), (math.inf, 1e6)])
def test_the_pacer_holds_any_speed_that_the_host_can_and_keeps_frames_short(speed, rate):
    pacer, now, total = Pacer(speed, 0), 0, 0
    while now < 20:
        cycles = pacer.due(now)
        assert cycles < 20_000
        pacer.ran(cycles, now + cycles / 1e6)
        now, total = now + max(1 / 60, cycles / 1e6), total + cycles
    assert total / now == pytest.approx(rate, rel=0.02)


def test_a_stall_is_not_made_up_for():
    assert Pacer(100, 0).due(60) <= 11


def test_speeds_are_read_with_or_without_units():
    assert [*map(read_speed, ["2MHz", "1.5 khz", "4M", 60, 2e6])] == [2e6, 1500, 4e6, 60, 2e6]
    for wrong in ("0", "-1", "fast", "nan", ""):
        with pytest.raises(CircuitError, match="as in 500kHz"):
            read_speed(wrong)
