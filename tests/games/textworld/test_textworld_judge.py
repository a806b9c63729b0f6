"""Distances to a win in game 1 of each task."""

import math

import pytest

import longplay

TO_THE_KITCHEN = [
    *("open sliding door", "go south", "go east", "open front door"),
    *("go east", "go north", "go north", "go east"),
]


def started(task, **options):
    game = longplay.make("textworld", task, **options)
    game.reset(1)
    return game


def bounds(game, *commands):
    for command in commands:
        assert not game.step(command).done
    distance = game.distance_to_win()
    return distance.at_least, distance.at_most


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
