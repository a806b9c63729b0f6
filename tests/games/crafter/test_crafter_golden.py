import hashlib

import pytest

import longplay
from tests.support.golden import golden_episodes

NOTICE_END = "\n\n\n\n"


def test_every_golden_episode():
    game = longplay.make("crafter", protocol="classic")
    episodes = golden_episodes("crafter")
    assert episodes
    for episode in episodes:
        first = game.reset(episode["seed"])
        assert hashlib.sha256(game.render().tobytes()).hexdigest() == episode["first_image_sha256"]
        steps = [game.step(action) for action in episode["actions"]]
        seen = [first, *(step.observation for step in steps)]
        # A notice is in our own words: it must be there, and the rest must match.
        assert [each.text.rpartition(NOTICE_END)[1:] for each in seen] == [
            text.rpartition(NOTICE_END)[1:] for text in episode["observations"]
        ]
        assert [each.status for each in seen] == episode["status"]
        assert [step.reward for step in steps] == pytest.approx(episode["rewards"], abs=1e-6)
        assert [at for at, step in enumerate(steps) if not step.valid] == episode["invalid"]
        assert steps[-1].done == episode["done"]
        assert game.progress == pytest.approx(episode["progression"])
        unlocked = {name for name, count in game.details()["achievements"].items() if count}
        assert unlocked == set(episode["achievements"])
