"""What every judge of distance promises, tried on the real games."""

import itertools
import math
import random

import pytest

import longplay
from tests.games.installed import needs

slow = pytest.mark.slow
BOXOBAN = "MiniHack-Boxoban-Medium-v0"
# With seed 12, one who can squeeze past boulders.
VALKYRIE = {"character": "val-hum-law-fem"}


def case(name, task, seed=1, marks=(), **options):
    label = "-".join(map(str, [name, task, seed, *options.values()]))
    return pytest.param((name, task, seed, options), marks=marks, id=label)


every_case = pytest.mark.parametrize(
    "level",
    [
        case("babaisai", "make_win-distr_obj", 2),
        case("babaisai", "two_room-break_stop-goto_win", protocol="classic"),
        case("babaisai", "two_room-break_stop-make_win", marks=slow),
        case("babaisai", "two_room-make_you", protocol="classic", marks=slow),
        *(case("babyai", task, 3) for task in ("goto", "pickup", "open")),
        case("babyai", "putnext", num_dists=4),
        case("babyai", "pick_up_seq_go_to", 2, num_dists=8),
        case("babyai", "open", num_dists=12, marks=slow),
        case("minihack", BOXOBAN),
        case("minihack", BOXOBAN, 12, **VALKYRIE, protocol="classic", marks=slow),
        case("textworld", "coin_collector"),
        case("textworld", "the_cooking_game", marks=slow),
        case("textworld", "treasure_hunter", marks=slow),
        case("textworld", "the_cooking_game", protocol="classic", marks=slow),
    ],
    indirect=True,
)


@pytest.fixture
def level(request):
    name, task, seed, options = request.param
    needs(name)
    if name == "minihack":
        request.getfixturevalue("boxoban_levels")
    with longplay.make(name, task, **options) as game:
        yield game, seed


def wander(game, steps, chance):
    """Mostly the expert's moves, to get some way into a level. False if that ends the episode."""
    for _ in range(steps):
        is_random = chance.random() < 0.4
        if game.step(
            chance.choice(game.legal_actions()) if is_random else game.expert_action()
        ).done:
            return False
    return True


@every_case
def test_the_best_actions_win_within_the_bounds(level):
    game, seed = level
    wins = 0
    for detour in (0, 3, 9):
        game.reset(seed)
        if not wander(game, detour, random.Random(detour)):
            continue
        distances = [game.distance_to_win()]
        if distances[0].at_most > game.max_steps - detour:
            continue
        while not (step := game.step(distances[-1].best_action)).done:
            distances.append(game.distance_to_win())
        assert step.ending == "won"
        for left, distance in enumerate(reversed(distances), 1):
            assert distance.at_least <= left <= distance.at_most
        wins += 1
    assert wins


@every_case
@pytest.mark.parametrize("noise", [0, 0.3, 1])
def test_the_lower_bound_falls_by_a_step_at_most_and_asking_changes_nothing(level, noise):
    game, seed = level
    chance, moves, bounds = random.Random(seed), [], []
    game.reset(seed)
    while len(moves) < 60 and not (moves and moves[-1][2].done):
        distance = game.distance_to_win()
        assert distance == game.distance_to_win()
        assert 1 <= distance.at_least <= distance.at_most
        assert bool(distance.why) == (distance.at_least == math.inf)
        assert (distance.best_action is None) == (distance.at_most == math.inf)
        bounds.append(distance.at_least)
        expert = game.expert_action()
        action = chance.choice(game.legal_actions()) if chance.random() < noise else expert
        moves.append((expert, action, game.step(action)))
    if moves[-1][2].ending == "won":
        bounds.append(0)
    assert all(after >= before - 1 for before, after in itertools.pairwise(bounds))

    game.reset(seed)
    assert moves == [(game.expert_action(), action, game.step(action)) for _, action, _ in moves]


@slow
@every_case
def test_no_action_in_the_real_game_beats_the_lower_bound(level):
    game, seed = level

    def after(*actions):
        game.reset(seed)
        assert wander(game, 2, random.Random(seed))
        for action in actions:
            if (step := game.step(action)).done:
                return 0 if step.ending == "won" else math.inf
        return game.distance_to_win().at_most

    after()
    at_least, actions = game.distance_to_win().at_least, game.legal_actions()
    assert at_least <= 1 + min(map(after, actions))
