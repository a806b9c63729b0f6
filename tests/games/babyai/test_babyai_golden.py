import hashlib

import pytest

import longplay
from tests.support.golden import golden_episodes


def test_every_golden_episode_replays_exactly():
    episodes = golden_episodes("babyai")
    assert episodes
    for number, episode in enumerate(episodes):
        game = longplay.make("babyai", episode["task"], protocol="classic")
        first = game.reset(episode["seed"])
        picture = hashlib.sha256(game.render().tobytes()).hexdigest()
        steps = [game.step(action) for action in episode["actions"]]
        observations = [first, *(step.observation for step in steps)]
        played = {
            "mission": game.details()["mission"],
            "max_steps": game.max_steps,
            "first_image_sha256": picture,
            "observations": [observation.text for observation in observations],
            "rewards": pytest.approx([step.reward for step in steps], abs=1e-6),
            "invalid": [index for index, step in enumerate(steps) if not step.valid],
            "done": steps[-1].done,
            "progression": game.progress,
        }
        assert played == {key: episode[key] for key in played}, f"episode {number}"
        assert not any(observation.status for observation in observations)
