"""Distances to a win on small boards: reasoned out, and against a search of every position."""

import itertools
import math
import random

import pytest

import longplay
from longplay.games.babaisai import judge
from longplay.games.babaisai.engine import DIRECTIONS, Engine
from longplay.games.babaisai.notation import read_board
from longplay.games.search import Effort
from tests.games.babaisai.puzzles import bordered, puzzle
from tests.games.playing import bounds


def test_a_step_aside_wastes_two_moves_and_idling_one():
    game = puzzle("BABA IS YOU", "baba . key", ". . .", "KEY IS WIN")
    assert game.distance_to_win().best_action == "right"
    assert [bounds(game), bounds(game, "down"), bounds(game, "idle")] == [(2, 2), (3, 3), (3, 3)]


def test_a_wall_is_walked_round():
    rows = ("BABA IS YOU", "baba wall key", ". . .", "KEY IS WIN")
    assert bounds(puzzle(*rows)) == (2, 2)
    assert bounds(puzzle("WALL IS STOP", *rows)) == (4, 4)


def test_pushing_the_only_noun_into_a_corner_loses():
    rows = (". IS WIN", "KEY . .", "baba . .", ". . key", "BABA IS YOU")
    assert bounds(puzzle(*rows)) == (5, 5)
    game = puzzle(". . IS WIN", ". KEY baba .", ". . . key", "BABA IS YOU .")
    # Round to below KEY, push it up, and walk to the key.
    assert bounds(game) == (6, 6)
    assert bounds(game, "left") == (math.inf, math.inf)
    assert game.distance_to_win().why == "no object can be made WIN any more"


def test_a_broken_rule_is_fatal_only_if_it_cannot_be_mended():
    rows = ("baba . . .", "KEY IS WIN .", ". . . key", "BABA IS YOU .")
    assert bounds(puzzle(*rows)) == (5, 5)
    # KEY cannot come back up, but IS and WIN can be pushed down beside it.
    assert bounds(puzzle(*rows), "down") == (8, 8)
    # Here they cannot, and nothing can get below KEY.
    rows = ("baba . . .", "KEY IS WIN key", ". BABA IS YOU")
    assert bounds(puzzle(*rows)) == (4, 4)
    assert bounds(puzzle(*rows), "down") == (math.inf, math.inf)


def test_where_losing_control_gives_a_new_level_that_is_a_way_to_win():
    rows = (". baba .", "BABA IS YOU", ". . .")
    assert bounds(puzzle(*rows)) == (math.inf, math.inf)
    game = puzzle(*rows, protocol="classic")
    before = bounds(game)
    after = bounds(game, "down")
    assert before == (after[0] + 1, after[0] + 1)


def test_too_little_effort_gives_wide_bounds(monkeypatch):
    game = longplay.make("babaisai", "two_room-break_stop-goto_win")
    game.reset(1)
    exact, same = bounds(game)
    monkeypatch.setattr(judge, "_EFFORT", Effort(2, 2, 1))
    game.reset(1)
    at_least, at_most = bounds(game)
    assert at_least < exact == same <= at_most


def random_rows(chance):
    """BABA IS YOU, most of a second rule, and a few more words and objects strewn about."""
    width, height = chance.choice([(4, 3), (3, 4), (4, 4), (5, 3)])
    cells = ["."] * (width * height)
    second = [chance.choice(["KEY", "KEY", "BALL", "BABA"]), "IS", "WIN"]
    pieces = ["baba", "key"]
    if chance.random() < 0.6:
        pieces.append(second[gap := chance.randrange(3)])
        second[gap] = "."
    for y, rule in zip(
        chance.sample(range(height), 2), (["BABA", "IS", "YOU"], second), strict=True
    ):
        first = y * width + chance.randrange(width - 2)
        cells[first : first + 3] = rule
    extras = ["KEY", "BALL", "BABA", "IS", "YOU", "STOP", "key+IS", "WIN+ball", "ball", "baba"]
    pieces += chance.choices(extras, k=chance.randrange(4))
    empty = [index for index, cell in enumerate(cells) if cell == "."]
    for index, piece in zip(chance.sample(empty, len(pieces)), pieces, strict=True):
        cells[index] = piece
    return [" ".join(cells[start : start + width]) for start in range(0, len(cells), width)]


def true_distance(rows, options):
    """None if there are too many positions to try."""
    engine = Engine(options["any_you_counts"], options["transformations_replace"])
    boards, seen = [read_board(bordered(rows))], set()
    steps = 0
    while boards and len(seen) < 1500:
        steps, boards, earlier = steps + 1, [], boards
        for board, direction in itertools.product(earlier, DIRECTIONS):
            after, won, _ = engine.move(board, direction)
            in_control = engine.anchor(after) is not None
            if won and (in_control or options["win_without_control"]):
                return steps
            if in_control and (key := frozenset(after.stacks.items())) not in seen:
                seen.add(key)
                boards.append(after)
    return None if boards else math.inf


@pytest.mark.parametrize(
    "seeds", [range(100), pytest.param(range(100, 700), marks=pytest.mark.slow)]
)
def test_random_boards_agree_with_a_search_of_every_position(seeds):
    answers = set()
    for seed in seeds:
        chance = random.Random(seed)
        names = ("any_you_counts", "transformations_replace", "win_without_control")
        rows, options = random_rows(chance), {name: chance.random() < 0.5 for name in names}
        try:
            game = puzzle(*rows, **options)
        except longplay.InputError:
            continue  # a second YOU rule has taken control away
        if (steps := true_distance(rows, options)) is not None:
            assert bounds(game) == (steps, steps), rows
            answers.add(steps)
    assert math.inf in answers
    assert len(answers) > 5
