"""The shipped game, played through its keyboard and judged by its screen."""

import pytest

from circuitnet.hack import Computer
from tests.hack.player import SHAPES, Player, dropped, name_of, outline, turned

G, A = ".###..#.##.#.##", ".#.#.#####.##.#"


@pytest.fixture
def player():
    return Player()


def left_edge(player):
    return min(x for _, x in player.falling())


def top_edge(player):
    return min(y for y, _ in player.falling())


def time_of_a_fall(player):
    times = []
    for _ in range(2):
        top, waited = top_edge(player), 0
        while top_edge(player) == top and waited < 1000:
            player.wait(10)
            waited += 10
        times.append(waited)
    return times[1]


def test_keys_alone_clear_lines_which_score_and_speed_the_game_up(player):
    assert time_of_a_fall(player) == pytest.approx(800, abs=20)
    score = lines = 0
    dealt = []
    while lines < 10:
        dealt.append(name_of(player.falling()))
        announced = player.preview()
        cleared = player.place()
        score += 1 + [0, 10, 30, 60, 100][cleared]
        lines += cleared
        assert player.heap < player.blocks()
        assert name_of(player.falling()) == announced
        assert player.numbers()[1:] == (lines, 1 + lines // 10)
        assert lines > 10 or player.numbers()[0] == score
    assert sorted(dealt[:7]) == sorted(dealt[7:14]) == sorted(SHAPES)
    assert time_of_a_fall(player) == pytest.approx(730, abs=20)


def test_four_lines_go_at_once_and_what_is_above_them_sinks(player):
    while name_of(player.falling()) != "I":
        player.place()
    player.tap("up", *["right"] * 4)
    score, lines, _ = player.numbers()
    computer = player.computer
    empty, wall = computer[976], computer[1039]
    for y in range(20):
        for x in range(10):
            full = (y > 15 and x < 9) or (y, x) == (15, 2)
            computer[1040 + 64 * y + x] = wall if full else empty
    player.tap("space", then=400)
    assert player.numbers()[:2] == (score + 101, lines + 4)
    is_empty = player.tiles()[10:20, 16:26].sum(axis=(2, 3)) == 1
    assert not is_empty[9, 2]
    assert is_empty[:, [0, 1, 9]].all()
    assert is_empty[:9, 2].all()


def test_each_piece_turns_to_the_right_and_stays_in_the_well_at_both_walls(player):
    for _ in SHAPES:
        name = name_of(player.falling())
        for side in ("left", "right"):
            for turns in range(1, 5):
                player.tap(*[side] * (9 if turns == 1 else 2), "up", then=25)
                player.wait(15)
                assert outline(player.falling()) == outline(turned(name, turns))
        player.place()


def test_a_ghost_shows_where_the_piece_will_land(player):
    lit = player.tiles()[:20, 16:26].sum(axis=(2, 3)) > 1
    ghost = set(zip(*lit.nonzero(), strict=True)) - player.falling()
    assert ghost == dropped(player.falling(), set())


def test_a_held_arrow_moves_once_and_then_repeats(player):
    start = left_edge(player)
    player.computer.hold("left")
    player.wait(150)
    assert left_edge(player) == start - 1
    player.wait(300)
    assert left_edge(player) == 0


def test_a_held_space_drops_only_one_piece(player):
    player.computer.hold("space")
    player.wait(1000)
    assert player.numbers()[0] == 1


def test_taps_that_come_faster_than_the_game_draws_are_all_obeyed(player):
    player.tap(*["space"] * 4, then=10)
    player.wait(400)
    assert player.numbers()[0] == 4


def test_a_pause_stops_the_fall_and_leaves_no_trace(player):
    before = player.computer.screen
    player.tap("p", then=2000)
    assert (player.computer.screen != before).any()
    player.tap("p", then=150)
    assert (player.computer.screen == before).all()


def test_a_full_well_ends_the_game_and_enter_starts_another(player):
    player.tap(*["space"] * 16, then=70)
    player.wait(200)
    assert player.letters(7, slice(16, 18)) == [G, A]
    over = player.computer.screen
    player.tap("space", "left", then=500)
    assert (player.computer.screen == over).all()
    player.tap("enter", then=300)
    assert len(player.blocks()) == 4
    assert player.numbers() == (0, 0, 1)


def test_the_game_waits_for_enter_and_the_wait_shuffles_the_pieces():
    computer = Computer()
    computer.run(1_500_000)
    before = computer.screen
    computer.run(2_000_000)
    assert (computer.screen == before).all()
    assert len({name_of(Player(hesitation).falling()) for hesitation in range(0, 35, 7)}) > 1
