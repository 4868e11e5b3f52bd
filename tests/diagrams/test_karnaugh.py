import random

import pytest
from matplotlib.patches import FancyBboxPatch

import circuitnet as cn
from tests.logic.brute_force import pla_of

# Where a textbook puts each minterm.
GRIDS = {
    1: [[0, 1]],
    2: [[0, 1], [2, 3]],
    3: [[0, 1, 3, 2], [4, 5, 7, 6]],
    4: [[0, 1, 3, 2], [4, 5, 7, 6], [12, 13, 15, 14], [8, 9, 11, 10]],
}


def drawn(equations):
    """Read the picture: where each minterm is, its value, and those in each loop's pieces."""
    axes = cn.karnaugh(equations)._draw()
    values = [text for text in axes.texts if text.get_size() == 14]
    numbers = [int(text.get_text()) for text in axes.texts if text.get_size() == 6]
    places = {number: text.get_position() for number, text in zip(numbers, values, strict=True)}
    rows = sorted({y for _, y in places.values()})
    grid = [sorted((m for m in places if places[m][1] == y), key=places.get) for y in rows]
    loops = {}
    for patch in axes.patches:
        if isinstance(patch, FancyBboxPatch):
            inside = {m for m, place in places.items() if patch.get_bbox().contains(*place)}
            loops.setdefault(patch.get_edgecolor(), []).extend([inside] if inside else [])
    cells = {number: text.get_text() for number, text in zip(numbers, values, strict=True)}
    return grid, cells, list(loops.values())


@pytest.mark.parametrize(("inputs", "seed"), [(1, 1), (2, 0), (3, 0), (4, 0), (4, 1), (4, 2)])
def test_each_loop_holds_just_the_cells_of_its_term(inputs, seed):
    bits = random.Random(seed).getrandbits
    dont_cares = bits(1 << inputs) & bits(1 << inputs)
    circuit = pla_of(inputs, bits(1 << inputs) & ~dont_cares, dont_cares)
    equations = cn.minimize(circuit)
    grid, cells, loops = drawn(equations)
    assert grid == GRIDS[inputs]
    table = cn.truth_table(circuit, unknowns=True)["o0"].tolist()
    assert cells == {m: "x" if value is None else str(value) for m, value in enumerate(table)}
    header = f"circuit term({', '.join(circuit.inputs)}) -> y\ny = "
    terms = [term for term in equations.expressions["o0"].split("|") if term != "0"]
    for term, pieces in zip(terms, loops, strict=True):
        ones = cn.truth_table(cn.parse(header + term))["y"].nonzero()[0]
        assert set().union(*pieces) == set(ones.tolist())


@pytest.mark.parametrize(
    ("term", "pieces"),
    [
        ("~b & ~d", [{0}, {2}, {8}, {10}]),
        ("~b & c", [{2, 3}, {10, 11}]),
        ("~a & ~d", [{0, 4}, {2, 6}]),
        ("~a & ~b", [{0, 1, 2, 3}]),
    ],
)
def test_a_loop_that_wraps_around_is_drawn_in_pieces(term, pieces):
    [loop] = drawn(cn.minimize(cn.parse(f"circuit c(a, b, c, d) -> y\ny = {term}")))[2]
    assert sorted(loop, key=min) == pieces


def test_in_a_wider_circuit_each_map_has_the_variables_that_its_output_reads():
    circuit = cn.parse("circuit c(a[3], b[3]) -> y[3]\ny = a ^ b")
    maps = cn.karnaugh(cn.minimize(circuit)).maps
    assert [(*each.down, *each.across) for each in maps] == [
        (f"a[{k}]", f"b[{k}]") for k in range(3)
    ]


def test_five_variables_are_refused():
    with pytest.raises(cn.CircuitError, match="at most 4 variables, but 'odd' has 5"):
        cn.karnaugh(cn.minimize(cn.builders.parity(5)))


def test_names_stay_text():
    circuit = cn.parse("circuit c(`$\\frac$`, `<b>`) -> y\ny = `$\\frac$` & `<b>`")
    assert "<b>" not in cn.karnaugh(cn.minimize(circuit))._repr_svg_()


def test_a_map_has_every_variable_of_a_shared_term():
    circuit = cn.parse(
        "circuit c(a, b, c, d, e) -> p, q, y\np = a & b & c\nq = a & b & ~c\ny = a & b"
    )
    shown = cn.karnaugh(cn.minimize(circuit, shared=True)).maps[-1]
    assert (*shown.down, *shown.across) == ("a", "b", "c")
    assert [(group.rows, group.columns) for group in shown.groups] == [((1,), (3,)), ((1,), (2,))]
