import pytest

import longplay
from longplay.games.babaisai.text import NEW_LEVEL
from tests.support.golden import golden_episodes


def test_every_golden_episode_replays_exactly():
    episodes = golden_episodes("babaisai")
    assert episodes
    for number, episode in enumerate(episodes):
        board = episode["start_grid"] if episode["source"] == "scenario" else None
        game = longplay.make("babaisai", episode["task"], protocol="classic", board=board)
        first = game.reset(episode["seed"])
        start_grid, target_plan = game.board, game.details()["target_plan"]
        steps = [game.step(action) for action in episode["actions"]]
        texts = [step.observation.text for step in steps]
        played = {
            "start_grid": start_grid,
            "target_plan": target_plan,
            "observations": [first.text, *(t.removeprefix(f"{NEW_LEVEL}\n\n") for t in texts)],
            "resets": [index for index, text in enumerate(texts) if text.startswith(NEW_LEVEL)],
            "rewards": pytest.approx([step.reward for step in steps], abs=1e-6),
            "done": steps[-1].done,
            "progression": game.progress,
            "final_grid": game.board,
        }
        assert played == {key: episode[key] for key in played}, f"episode {number}"
        assert all(step.valid and not step.observation.status for step in steps)
