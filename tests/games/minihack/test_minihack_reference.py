"""MiniHack against recorded episodes and tables, and against the package's own environments."""

import json
import random

import pytest

import longplay
from longplay.games.minihack.game import MiniHack
from longplay.games.nethack.actions import KEYS
from tests.games.nethack.replaying import replayed
from tests.support.golden import golden_episodes

ENDINGS = {None: None, "TASK_SUCCESSFUL": "won", "DEATH": "lost", "ABORTED": "step_limit"}


def test_every_golden_episode_replays(boxoban_levels):
    episodes = golden_episodes("minihack")
    assert episodes
    for episode in episodes:
        _, last = replayed("minihack", episode, level=episode.get("level"))
        assert last.ending == ENDINGS[episode["end_status"]]


@pytest.mark.parametrize("task", MiniHack.tasks)
def test_actions_and_their_keys_are_the_reference_ones(task, boxoban_levels):
    expected = json.loads((boxoban_levels / "nethack_actions.json").read_text())[task]
    actions = longplay.make("minihack", task, "classic").actions
    assert [(name, KEYS[name]) for name in actions] == list(expected.items())


def stock_environment(task, game, monkeypatch):
    import gymnasium
    from gymnasium.envs.registration import load_env_creator
    from minihack.envs import boxohack

    from longplay.games.minihack import boxoban

    if "Boxoban" in task:
        level_set = boxoban.LEVEL_SETS["hard" if "Hard" in task else "medium"]
        level = "\n".join(boxoban.load_level(level_set, game.details()["level"])) + "\n"
        monkeypatch.setattr(boxohack, "load_boxoban_levels", lambda path: [level])
        monkeypatch.setattr(boxohack.BoxoHack, "_goal_pos_set", {None}, raising=False)
    return load_env_creator(gymnasium.spec(task).entry_point)(
        character="@",
        max_episode_steps=100,
        autopickup=False,
        fix_moon_phase=True,
        observation_keys=("glyphs", "blstats", "tty_chars", "inv_strs", "inv_letters"),
    )


@pytest.mark.slow
@pytest.mark.parametrize("task", MiniHack.tasks)
def test_play_is_the_same_as_in_minihacks_environment(task, boxoban_levels, monkeypatch):
    for seed in range(12):
        dice = random.Random(seed)
        with longplay.make("minihack", task, "classic") as game:
            game.reset(seed)
            with stock_environment(task, game, monkeypatch) as stock:
                stock.seed(seed, seed, True)
                stock.reset()
                while True:
                    is_random = dice.random() < seed % 4 / 3
                    action = dice.choice(game.actions) if is_random else game.expert_action()
                    shown, reward, done, _, info = stock.step(stock.actions.index(KEYS[action]))
                    step = game.step(action)
                    assert step.reward == pytest.approx(reward)
                    assert game.details()["end_reason"] == info["end_status"]
                    if done:
                        break
                    rows = [row.tobytes().decode("latin-1") for row in shown["tty_chars"][1:]]
                    assert step.observation.text.endswith("map:\n" + "\n".join(rows) + "\n\n")
                assert game.progress == (reward >= 1)
