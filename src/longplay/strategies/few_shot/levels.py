"""Which demonstrations would give away the level being played."""

import random
import re
from collections.abc import Mapping, Sequence
from typing import Any

from longplay.core.game import Seed

# Games whose levels repeat, by the number of seeds after which they do.
_PERIODS = {"textworld": 25}
# Games in which all levels of a task have one solution, so that it is shown another task.
ONE_IDEA_A_TASK = frozenset({"babaisai"})
# Tasks that draw from a set of levels, so that two seeds can give one. Its map tells which.
_DRAWN_FROM_A_SET = "MiniHack-Boxoban-"
_MAP_ROW = re.compile(r"#[#.`{@]{8}#")

Demonstration = Mapping[str, Any]


def level_of(game: str, seed: Seed) -> Seed:
    return seed % _PERIODS[game] if game in _PERIODS and isinstance(seed, int) else seed


def fit_to_show(
    demonstrations: Sequence[Demonstration], game: str, task: str, seed: Seed, first_text: str
) -> list[Demonstration]:
    """Those that may be shown in this episode, the most fitting first."""
    # Whatever the task: one seed often gives two tasks the same map or the same cards.
    fit = [each for each in demonstrations if each["level"] != level_of(game, seed)]
    if task.startswith(_DRAWN_FROM_A_SET) and (rows := _MAP_ROW.findall(first_text)):
        fit = [each for each in fit if _MAP_ROW.findall(each["moves"][0][0]) != rows]
    if game in ONE_IDEA_A_TASK:
        fit = [each for each in fit if each["task"] != task]
        tasks = sorted({each["task"] for each in fit})
        task = random.Random(f"{task} {seed}").choice(tasks) if tasks else task
    return sorted(fit, key=lambda each: each["task"] != task)
