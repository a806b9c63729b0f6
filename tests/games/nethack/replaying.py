"""NetHack's and MiniHack's recorded episodes have one form."""

import pytest

import longplay


def replayed(name, episode, **options):
    """The game and its last step, once every step has been compared with the recording."""
    images = episode["mode"] == "image"
    with longplay.make(name, episode["task"], "classic", images=images, **options) as game:
        first = game.reset(episode["seed"])
        steps = [game.step(action) for action in episode["actions"]]
    seen = [first, *(step.observation for step in steps)]
    for now, text, status in zip(seen, episode["observations"], episode["status"], strict=True):
        assert text is None or now.text == text
        assert status is None or now.status == status
    assert [step.reward for step in steps] == pytest.approx(episode["rewards"], abs=1e-6)
    assert [at for at, step in enumerate(steps) if not step.valid] == episode["invalid"]
    assert game.progress == episode["progression"]
    return game, steps[-1]
