"""Tiny games whose judges have answers that can be worked out by hand."""

import math
import os
import time
from pathlib import Path

from longplay import Game, GameOptions, Observation, Step
from longplay.core.judging import Distance, Worth


class LedgeOptions(GameOptions, frozen=True):
    # Squares in which the judge cannot tell.
    fog: tuple[int, ...] = ()


class Ledge(Game):
    """Carry the key three squares to the right. Dropping it loses for good; jumping, at once."""

    name = "ledge"
    Options = LedgeOptions
    tasks = ("ledge",)
    actions = ("left", "right", "wait", "drop", "jump")
    max_steps = 12
    episodes = 1
    instructions = "Play."

    def start(self, seed):
        self.seed, self.square, self.has_key, self.is_over = seed, 0, True, False
        return self.observe()

    def play(self, action):
        self.square = min(3, self.square + {"left": -1, "right": 1}.get(action, 0))
        self.has_key &= action != "drop"
        self.progress = float(self.square == 3 and self.has_key)
        ending = "lost" if action == "jump" else "won" if self.progress else None
        self.is_over = ending is not None
        return Step(self.observe(), ending=ending)

    def observe(self):
        return Observation(f"square {self.square}, {'with' if self.has_key else 'no'} key")

    def distance_to_win(self):
        assert not self.is_over
        if harm := self.seed == 2 and os.environ.get("HARM"):
            {"crash": os.abort, "raise": lambda: 1 / 0, "wait": self.wait}[harm]()
        if self.square in self.options.fog:
            return Distance()
        if not self.has_key:
            return Distance(math.inf, why="the key is gone")
        return Distance(3 - self.square, 3 - self.square, best_action="right")

    def wait(self):
        while not Path("go").exists():
            time.sleep(0.01)


class Hands(Game):
    """Two hands to make 10 points, round after round. The best is 10, and later 8."""

    name = "hands"
    tasks = ("hands",)
    actions = ("2", "5", "8", "10", "look")
    episodes = 1
    instructions = "Play."

    def start(self, seed):
        self.round, self.hands = 1, []
        return Observation("round 1")

    def play(self, action):
        self.hands += [] if action == "look" else [int(action)]
        if is_clear := sum(self.hands) >= 10:
            self.round, self.hands = self.round + 1, []
        ending = "lost" if len(self.hands) == 2 else None
        return Step(Observation(f"round {self.round}: {self.hands}"), float(is_clear), ending)

    def worth_of(self, action):
        if action == "look":
            return None
        points, best, needed = int(action), 10 if self.round == 1 else 8, 10 - sum(self.hands)
        missed = points < needed <= best
        return Worth(points, best, str(best), missed, reached_goal=points >= needed)
