"""`circuitnet draw` with clocks, delays and the critical path."""

from pathlib import Path

SOURCE = """
circuit gated(a, b, pulse) -> y, z
    y = not(not(a))
    z = and(b, pulse)
"""


def dot(cli, *options):
    Path("gated.cnet").write_text(SOURCE)
    assert cli("draw", "gated.cnet", "-o", "out.dot", *options).status == 0
    return Path("out.dot").read_text(encoding="utf-8")


def test_a_pulsed_port_is_drawn_as_the_clock(cli):
    text = dot(cli, "--clock", "pulse", "--critical-path")
    assert "pulses once a cycle" in text
    assert "The path from a to y has 2 gates." in text


def test_with_delays_the_critical_path_is_the_slowest(cli):
    text = dot(cli, "--clock", "pulse", "--delays", "and=5", "--critical-path")
    assert "delay 5" in text
    assert "The path from b to z has 1 gate." in text


def test_a_slowest_path_can_start_at_the_implicit_clock(cli):
    Path("tick.cnet").write_text("circuit tick(a) -> y\n y = and(a, not(clock()))")
    assert cli("draw", "tick.cnet", "-o", "out.dot", "--delays", "1", "--critical-path").status == 0
    assert "The path from clock to y has 2 gates." in Path("out.dot").read_text(encoding="utf-8")


def test_a_schematic_without_notes_has_symbols_and_no_title(cli):
    text = dot(cli, "--style", "gates", "--no-notes", "--delays", "2")
    assert text.count("class=bubble") == 2
    assert text.count('label="delay 2"') == 3
    assert "gated" not in text
