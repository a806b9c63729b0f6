"""Distances to a win, against what the interpreter really does."""

import math
import random

import pytest

import longplay
from tests.games.playing import bounds, play_out

TO_THE_KITCHEN = [
    *("open sliding door", "go south", "go east", "open front door"),
    *("go east", "go north", "go north", "go east"),
]


def started(task, seed=1, **options):
    game = longplay.make("textworld", task, **options)
    game.reset(seed)
    return game


def test_a_step_back_wastes_two_moves_and_nonsense_one():
    game = started("coin_collector")
    forth = game.distance_to_win().best_action
    opposites = {"go north": "go south", "go east": "go west"}
    back = (opposites | {b: a for a, b in opposites.items()})[forth]
    assert [bounds(game), bounds(game, "xyzzy")] == [(20, 20), (20, 20)]
    assert [bounds(game, forth), bounds(game, back)] == [(19, 19), (20, 20)]


def test_where_commands_can_be_chained_one_step_may_win():
    game = started("coin_collector")
    letters = []
    while (command := game.distance_to_win().best_action).startswith("go "):
        letters.append(command[3])
        game.step(command)
    game = started("coin_collector", protocol="classic")
    assert bounds(game) == (1, 20)
    assert game.step(".".join([*letters, "take coin"])).ending == "won"


def test_one_command_takes_two_ingredients():
    game = started("the_cooking_game")
    steps, same = bounds(game)
    assert steps == same
    assert bounds(game, "take block of cheese") == (steps, steps)
    assert bounds(started("the_cooking_game"), "take all from showcase") == (steps - 1, steps - 1)


def test_eating_an_ingredient_ends_the_game_even_once_it_is_ready():
    game = started("the_cooking_game")
    making = ["take knife", "chop cheese with knife", "cook cheese with stove"]
    assert bounds(game, "take cheese", *TO_THE_KITCHEN, *making)[1] < math.inf
    assert bounds(game, "take yellow apple", "eat yellow apple")[1] < math.inf
    assert game.step("eat cheese").ending == "lost"
    assert bounds(game) == (0, math.inf)


@pytest.mark.parametrize(
    "command",
    [
        "go south and go east",
        "open sliding door and go south",
        "take cheese and go south",
        "enter sliding door",
        "go through sliding door",
        "go to kitchen",
        "eat cheese",
    ],
)
def test_no_command_does_the_work_of_two(command):
    game = started("the_cooking_game")
    for first in ("look", "open sliding door"):
        steps, _ = bounds(game, first)
        assert bounds(game, command)[0] >= steps - 1


def assert_the_best_actions_win_as_promised(game, *commands):
    at_least, at_most = bounds(game, *commands)
    steps = play_out(game, lambda game: game.distance_to_win().best_action)
    assert steps[-1].ending == "won"
    assert at_least <= len(steps) <= at_most


@pytest.mark.slow
def test_a_key_is_taken_from_beside_one_whose_name_holds_its_own():
    key, box = "TextWorld style latchkey", "TextWorld style box"
    fetching = ["go north", f"take {key}", "go south"]
    # The plain latchkey is in the box.
    leaving = [f"unlock {box} with {key}", f"open {box}", f"insert {key} into {box}"]
    assert_the_best_actions_win_as_promised(started("treasure_hunter", 10), *fetching, *leaving)
    handed_over = started("treasure_hunter", 10)
    for command in (*fetching, *leaving):
        handed_over.step(command)
    assert play_out(handed_over, lambda game: game.expert_action())[-1].ending == "won"


@pytest.mark.slow
@pytest.mark.parametrize("task", ["the_cooking_game", "treasure_hunter"])
def test_the_position_before_a_losing_move_could_have_been_won(task):
    losses = 0
    for seed in range(1, 5):
        game, chance, moves = started(task, seed, max_episode_steps=200), random.Random(seed), []
        for _ in range(100):
            is_random = chance.random() < 0.7
            moves.append(chance.choice(game.legal_actions()) if is_random else game.expert_action())
            if (step := game.step(moves[-1])).done:
                break
        if step.ending == "lost":
            losses += 1
            game.reset(seed)
            assert_the_best_actions_win_as_promised(game, *moves[:-1])
    assert losses
