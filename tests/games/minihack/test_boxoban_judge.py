"""Distances to a win in Boxoban levels that are made for the purpose."""

import math
import random

import pytest

import longplay
from longplay.core.judging import Distance
from longplay.games.minihack import boxoban, sokoban
from tests.games.playing import bounds, distance_after

HARD = "MiniHack-Boxoban-Hard-v0"
MOVES = {"north": -1j, "east": 1, "south": 1j, "west": -1}
# With seed 12, this one can squeeze past boulders.
VALKYRIE = "val-hum-law-fem"


@pytest.fixture
def level(monkeypatch):
    games = []

    def level(*rows, character="tou-hum-neu-fem", **options):
        walled = ["#" * 10, *(f"#{row}".ljust(10, "#") for row in rows)]
        walled += ["#" * 10] * (10 - len(walled))
        monkeypatch.setattr(boxoban, "load_level", lambda *_: tuple(walled))
        games.append(longplay.make("minihack", HARD, character=character, **options))
        games[-1].reset(12)
        return games[-1]

    yield level
    for game in games:
        game.close()


def test_a_step_aside_wastes_two_moves_and_a_bump_one(level):
    game = level("     ", "@ $ .", "     ")
    assert distance_after(game) == Distance(3, 3, best_action="east")
    assert distance_after(game, "west") == Distance(3, 3, best_action="east")
    assert distance_after(game, "north").at_least == 4


@pytest.mark.parametrize(
    ("rows", "push", "why"),
    [
        ((" $@ .", "     "), "west", "is stuck in a corner"),
        (("    ", " $ .", " @  "), "north", "is stuck where no fountain is in reach"),
        (("  $ . .", "   $   ", "   @   "), "north", "can no longer all reach fountains"),
    ],
)
def test_a_push_that_loses(level, rows, push, why):
    game = level(*rows)
    assert distance_after(game).at_most < math.inf
    distance = distance_after(game, push)
    assert distance.at_least == math.inf
    assert why in distance.why


def test_a_strong_player_with_a_light_pack_squeezes_past_a_boulder(level):
    rows = ("## ", "@ $", "##.")
    assert distance_after(level(*rows)).at_least == math.inf
    # Onto the boulder, off it to the north, and push it south.
    game = level(*rows, character=VALKYRIE)
    moves = ["east", "east", "north", "south"]
    for left, move in zip((4, 3, 2, 1), moves, strict=True):
        assert distance_after(game) == Distance(left, left, best_action=move)
        step = game.step(move)
    assert step.ending == "won"


def test_what_cannot_be_proven_is_left_open(level, monkeypatch):
    rows = ("     ", "@ $ .", "     ")
    assert distance_after(level(*rows, skip_more=False)) == Distance(3)
    assert distance_after(level(*rows, max_episode_steps=501)) == Distance()
    monkeypatch.setattr(sokoban, "_MAX_POSITIONS", 1)
    assert distance_after(level(*rows)) == Distance(1)


def test_other_tasks_have_no_judge():
    with longplay.make("minihack", "MiniHack-MazeWalk-9x9-v0") as game:
        game.reset(1)
        assert game.distance_to_win() is None


def true_distance(floor, fountains, player, boulders, squeezes):
    positions = seen = {(player, boulders)}
    steps = 0
    while positions:
        steps += 1
        positions = {
            moved(floor, *position, step, squeezes)
            for position in positions
            for step in MOVES.values()
        } - seen
        if any(held == fountains and at not in held for at, held in positions):
            return steps
        seen = seen | positions
    return math.inf


def moved(floor, player, boulders, step, squeezes):
    ahead = player + step
    if ahead in boulders and ahead + step in floor - boulders:
        return ahead, boulders - {ahead} | {ahead + step}
    is_open = ahead in floor and (squeezes or ahead not in boulders)
    return (ahead if is_open else player), boulders


@pytest.mark.parametrize("squeezes", [False, True])
def test_random_play_agrees_with_a_search_of_every_position(level, squeezes):
    rows = ("     ", " $$ #", " @ . ", "# .  ")
    cells = {complex(x, y): mark for y, row in enumerate(rows) for x, mark in enumerate(row)}
    floor, fountains, first, (start,) = (
        frozenset(cell for cell in cells if cells[cell] in marks)
        for marks in (" $.@", ".", "$", "@")
    )
    answers = set()
    for seed in range(3):
        game = level(*rows, character=VALKYRIE) if squeezes else level(*rows)
        chance, player, boulders = random.Random(seed), start, first
        for _ in range(20):
            steps = true_distance(floor, fountains, player, boulders, squeezes)
            assert bounds(game) == (steps, steps)
            answers.add(steps)
            action = chance.choice(list(MOVES))
            game.step(action)
            player, boulders = moved(floor, player, boulders, MOVES[action], squeezes)
    assert math.inf in answers
    assert len(answers) > 3
