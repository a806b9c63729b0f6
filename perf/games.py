"""The CPU time of each game's own step and reset, with its text, in random play."""

import random
import statistics
import time

from measure import show

import longplay

# The task, the number of seeds, and the target for a step in ms: that of the bare package.
GAMES = {
    "babaisai": ("env/two_room-break_stop-make_win", 100, None),
    "babyai": ("BabyAI-MixedTrainLocal-v0/putnext", 100, 0.15),
    "balatro": ("RED/WHITE", 30, None),
    "crafter": ("default", 10, 0.4),
    "textworld": ("the_cooking_game", 3, 4.3),
    "minihack": ("MiniHack-MazeWalk-15x15-v0", 30, 0.16),
    "nethack": ("NetHackChallenge-v0", 20, 0.17),
}


def measure_game(name: str, task: str, seeds: int, target_ms: float | None) -> None:
    chance, resets, steps = random.Random(0), [], []
    with longplay.make(name, task) as game:
        game.reset(1)  # imports its package
        for seed in range(1, seeds + 1):
            started = time.process_time()
            game.reset(seed)
            resets.append(time.process_time() - started)
            for _ in range(min(game.max_steps, 500)):
                action = chance.choice(game.legal_actions())
                started = time.process_time()
                is_done = game.step(action).done
                steps.append(time.process_time() - started)
                if is_done:
                    break
    step_ms, reset_ms = (1000 * statistics.fmean(times) for times in (steps, resets))
    show(f"{name}: a step", f"{step_ms:.3f} ms", f"{target_ms} ms" if target_ms else "")
    figure = f"{reset_ms:.1f} ms, {1000 * max(resets):.0f} at most"
    show(f"{name}: a new game", figure, "200 ms" if name == "crafter" else "")


if __name__ == "__main__":
    show("", "measured", "target")
    for name, settings in GAMES.items():
        measure_game(name, *settings)
