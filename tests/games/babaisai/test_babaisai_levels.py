"""The generated levels, and the expert who shows that they can be won."""

import random

import hypothesis
import hypothesis.strategies as st
import numpy as np
import pytest

import longplay
from longplay.games.babaisai.draws import Draws
from longplay.games.babaisai.game import BabaIsAI
from tests.games.playing import play_out

BOTH = pytest.mark.parametrize("protocol", ["standard", "classic"])


def started(task, seed, protocol="standard"):
    game = longplay.make("babaisai", task, protocol)
    game.reset(seed)
    return game


def expert_wins(game):
    steps = play_out(game)
    assert all(step.valid for step in steps)
    return steps[-1].ending == "won" and game.progress == 1


@hypothesis.settings(max_examples=30)
@hypothesis.given(st.integers(0, 2**32 - 1), st.lists(st.integers(2, 12), max_size=30))
def test_the_draws_are_numpy_s(seed, limits):
    ours, numpy = Draws(seed), np.random.RandomState(seed)
    assert [ours.below(k) for k in limits] == [numpy.randint(0, k) for k in limits]


def test_a_seed_gives_its_published_level():
    game = started("make_win-distr_obj_rule", 0)
    assert [row.split()[1:-1] for row in game.board[1:4]] == [
        [".", "IS", "WIN", ".", ".", "."],
        [".", ".", ".", ".", "baba", "."],
        ["key:red", ".", "door:blue", ".", "DOOR", "."],
    ]
    assert game.details() == {"target_plan": "make[door is win], goto[door]"}


def test_both_protocols_play_the_same_40_tasks_and_levels():
    assert len(set(BabaIsAI.tasks)) == 40
    for task in BabaIsAI.tasks:
        game = started(task, 7)
        assert game.board == started(task, 7, "classic").board
        assert game.render().size == ((416, 288) if "two_room" in task else (256, 256))


@BOTH
@pytest.mark.parametrize("seeds", [(1, 4), pytest.param((4, 51), marks=pytest.mark.slow)], ids=str)
def test_the_expert_wins_every_task(protocol, seeds):
    episodes = [(task, seed) for task in BabaIsAI.tasks for seed in range(*seeds)]
    assert [each for each in episodes if not expert_wins(started(*each, protocol))] == []


@BOTH
@pytest.mark.parametrize(
    ("task", "seed"),
    [
        ("two_room-make_win-distr_win_rule", 190),  # the shortest way spells a transformation
        ("two_room-make_wall_win", 46),  # the nearest way to break the wall's rule blocks WALL
    ],
)
def test_the_expert_avoids_traps(protocol, task, seed):
    assert expert_wins(started(task, seed, protocol))


@BOTH
def test_the_expert_s_move_does_not_depend_on_having_been_asked_before(protocol):
    task, moves = "two_room-break_stop-make_win", random.Random(0)
    game, played = started(task, 2, protocol), []
    for _ in range(12):
        resumed = started(task, 2, protocol)
        for action in played:
            resumed.step(action)
        advice = game.expert_action()
        assert resumed.expert_action() == advice
        played.append(moves.choice([advice, advice, "idle", "up"]))
        game.step(played[-1])
    assert expert_wins(game)
