"""A game's episodes as a sample, and how much its mean would vary with other seeds."""

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from longplay.records.results import PublishedScore, Run


class Unit(NamedTuple):
    """One seed of one task: the mean progress of its plays, and its weight in the score."""

    value: float
    weight: int = 1


# By task, and then by seed.
Sample = Mapping[str, Mapping[Hashable, Unit]]


class Spread(NamedTuple):
    """Of a mean of progress, or of a difference of two."""

    mean: float
    variance: float
    freedom: float
    size: int
    # From the lowest value to the highest. Both are the same if the sample shows no variation.
    low: float
    high: float


def sample_of(runs: Iterable[Run], *, weigh_plays: bool) -> Sample:
    """An episode whose seed is unknown counts as a seed of its own, which nobody shares.

    With `weigh_plays`, a seed weighs as much as its plays. If there is only one seed, its plays
    are then the sample, as the original tools take them.
    """
    finished = [run for run in runs if run.stats is not None]
    is_one_seed = weigh_plays and len(finished) > 1 and count_seeds(finished) == 1
    plays: dict[str, dict[Hashable, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in finished:
        if run.stats is not None:
            is_alone = is_one_seed or run.known_seed is None
            key = (run.config.id, run.folder) if is_alone else run.known_seed
            plays[run.config.task][key].append(run.stats.progress)
    return {
        task: {
            seed: Unit(statistics.fmean(values), len(values) if weigh_plays else 1)
            for seed, values in seeds.items()
        }
        for task, seeds in plays.items()
    }


def count_seeds(runs: Iterable[Run]) -> int | None:
    """Of finished episodes, in all tasks together. None if any seed is unknown."""
    seeds = {(run.config.task, run.known_seed) for run in runs if run.stats is not None}
    return None if any(seed is None for _, seed in seeds) else len(seeds)


def spread_of(sample: Sample) -> Spread:
    """Tasks are strata: they are fixed, so only the variation within each counts in full.

    A few seeds can agree by luck, so a task of n seeds also gets 1/n of its distance from the
    game's mean as variance. With one seed a task, that is the usual unstratified variance.

    A seed can be lucky in many tasks at once, so the variance is at least that of seeds' totals.
    """
    units = [unit for seeds in sample.values() for unit in seeds.values()]
    count, weight, mean = len(units), sum(unit.weight for unit in units), _mean(units)
    # Rounded, so that the order of adding floats cannot pass for variation.
    low, high = (round(extreme(unit.value for unit in units), 12) for extreme in (min, max))
    if low == high:
        return Spread(mean, 0.0, count - 1, count, low, high)
    parts = []
    for seeds in sample.values():
        size, centre = len(seeds), _mean(seeds.values())
        within = math.fsum((u.weight * (u.value - centre)) ** 2 for u in seeds.values())
        between = math.fsum((u.weight * (centre - mean)) ** 2 for u in seeds.values())
        freedom = max(1, size - 1)
        squares = within * size / freedom + between / size * count / (count - 1)
        parts.append((squares / weight**2, float(freedom)))
    if len(sample) > 1:
        excess = _squares_by_seed(sample) / weight**2 - sum(variance for variance, _ in parts)
        parts.append((max(0.0, excess), max(freedom for _, freedom in parts)))
    variance, pooled_freedom = summed(parts)
    return Spread(mean, variance, min(pooled_freedom, count - 1), count, low, high)


def published_spread(published: PublishedScore) -> Spread:
    """From a summary, which has neither tasks nor values. Its error is the population's."""
    mean, count = published.score / 100, published.episodes
    deviation = published.standard_error / 100 * math.sqrt(count)
    low, high = max(0.0, mean - 2 * deviation), min(1.0, mean + 2 * deviation)
    return Spread(mean, deviation**2 / max(1, count - 1), count - 1, count, low, high)


def summed(parts: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """The sum of variances, each with its degrees of freedom; and the sum's, by Satterthwaite."""
    total = math.fsum(variance for variance, _ in parts)
    if not total:
        return 0.0, sum(freedom for _, freedom in parts)
    return total, 1 / math.fsum((variance / total) ** 2 / freedom for variance, freedom in parts)


def _squares_by_seed(sample: Sample) -> float:
    totals: dict[Hashable, float] = defaultdict(float)
    for seeds in sample.values():
        centre, scale = _mean(seeds.values()), math.sqrt(len(seeds) / max(1, len(seeds) - 1))
        for seed, unit in seeds.items():
            totals[seed] += scale * unit.weight * (unit.value - centre)
    return math.fsum(total**2 for total in totals.values())


def _mean(units: Iterable[Unit]) -> float:
    values, weights = zip(*units, strict=True)
    return statistics.fmean(values, weights)
