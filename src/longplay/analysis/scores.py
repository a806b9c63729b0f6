"""The formulas. docs/scores.md states them."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from longplay.core.game import Seed
from longplay.core.protocols import CLASSIC, ByProtocol

_SCORING: ByProtocol = {CLASSIC: {"population_variance": True}}


class Estimate(NamedTuple):
    """From 0 to 100. None is unknown."""

    score: float | None
    standard_error: float | None


def game_score(results: Iterable[tuple[str, Seed, float]], protocol: str) -> Estimate:
    """From the task, seed and progress of each finished episode."""
    repeats: Mapping[tuple[str, Seed], list[float]] = defaultdict(list)
    for task, seed, progress in results:
        repeats[task, seed].append(progress)
    values = [100 * statistics.fmean(plays) for plays in repeats.values()]
    if not values:
        return Estimate(None, None)
    mean = statistics.fmean(values)
    is_population = _SCORING.get(protocol, {}).get("population_variance", False)
    freedom = len(values) if is_population else len(values) - 1
    if not freedom:
        return Estimate(mean, None)
    variance = math.fsum((value - mean) ** 2 for value in values) / freedom
    return Estimate(mean, math.sqrt(variance / len(values)))


def overall_score(games: Sequence[Estimate]) -> Estimate:
    """The unweighted mean of the games that have a score."""
    scores = [game.score for game in games if game.score is not None]
    errors = [game.standard_error for game in games if game.standard_error is not None]
    if not scores:
        return Estimate(None, None)
    error = math.hypot(*errors) / len(scores) if len(errors) == len(scores) else None
    return Estimate(statistics.fmean(scores), error)
