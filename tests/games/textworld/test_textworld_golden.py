"""Generating a game takes seconds, so only two are replayed outside the slow tests."""

import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

import longplay
from longplay.games.textworld import library
from longplay.games.textworld.tasks import TASKS
from tests.games.playing import play_out
from tests.support.golden import golden_episodes, reference_path

CHEAP_GAMES = {("coin_collector", 1), ("the_cooking_game", 1)}


def reference_games():
    return msgspec.json.decode(reference_path("games/data/textworld_games.json").read_bytes())


def replay(episode):
    with longplay.make("textworld", episode["task"], protocol="classic") as game:
        first = game.reset(episode["game_index"])
        steps = [game.step(action) for action in episode["actions"]]
        seen = [first, *(step.observation for step in steps)]
        for observation, expected in zip(seen, episode["observations"], strict=True):
            assert expected is None or observation == longplay.Observation(expected)
        assert [step.reward for step in steps] == episode["rewards"]
        assert all(step.valid for step in steps)
        assert steps[-1].done == episode["done"]
        assert game.progress == pytest.approx(episode["progression"])


def test_golden_episodes_of_the_cheapest_games():
    episodes = golden_episodes("textworld")
    cheap = [each for each in episodes if (each["task"], each["game_index"]) in CHEAP_GAMES]
    assert cheap
    for episode in cheap:
        replay(episode)


def test_the_seeds_are_balrogs():
    expected = {
        task: [game["seeds"] for game in games] for task, games in reference_games().items()
    }
    assert {name: list(task.seeds) for name, task in TASKS.items()} == expected


@pytest.mark.slow
def test_every_golden_episode_and_the_expert_in_its_game():
    episodes = golden_episodes("textworld")
    games = sorted({(episode["task"], episode["game_index"]) for episode in episodes})
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check_game, *zip(*games, strict=True)))
    for episode in episodes:
        replay(episode)


def check_game(task, index):
    with longplay.make("textworld", task) as game:
        game.reset(index)
        assert play_out(game)[-1].ending == "won", (task, index)
    facts = library.story(task, index, threading.Event()).facts
    expected = reference_games()[task][index]
    for name in ("uuid", "objective", "max_score", "walkthrough"):
        assert getattr(facts, name) == expected[name]
