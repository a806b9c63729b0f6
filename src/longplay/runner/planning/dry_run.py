"""Says what a plan would play and use, without asking a model or writing a record."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from longplay.core import figures
from longplay.core.tables import table
from longplay.runner.planning.estimate import HIGH, LOW, Guess, Rehearsal, rehearsals
from longplay.runner.planning.work import Job

_MOST_SEEDS_SHOWN = 5
_HEADING = ["Model", "Strategy", "Game", "Tasks", "Seeds", "Episodes", "To play", "Tokens", "Cost"]

Rehearsals = Mapping[tuple[str, str], Rehearsal]


def describe(jobs: list[Job], first: list[Job] | None = None) -> str:
    """With `first`, only that batch of the `jobs` is sure to be played."""
    if first is not None and all(job.is_finished for job in first):
        return describe(first)
    left = [job for job in jobs if not job.is_finished]
    sizes = rehearsals(job.assignment for job in left if not _is_free(job))
    rows = [_HEADING]
    for names, group in itertools.groupby(jobs, _row_of):
        own = list(group)
        tasks = len({job.assignment.planned.task for job in own})
        seeds = list(dict.fromkeys(str(job.seed) for job in own))
        if len(seeds) > _MOST_SEEDS_SHOWN:
            seeds[2:-1] = ["..."]
        to_play = [job for job in own if not job.is_finished]
        counts = f"{len(own):,}", f"{len(to_play):,}"
        rows.append([*names, str(tasks), " ".join(seeds), *counts, *_ranges(to_play, sizes)])
    whole = f"{figures.counted(len(jobs), 'episode')} under {jobs[0].assignment.planned.protocol}"
    if first is None:
        lines = [f"{whole}: {_estimate(jobs, sizes)}"]
    else:
        lines = [
            f"Before it first looks at the scores: {_estimate(first, sizes)}",
            f"At most, {whole}: {_estimate(jobs, sizes)}",
        ]
    lines.append(
        "The range runs from a terse model with a prompt cache to one that reasons at length."
    )
    if not all(job.assignment.player.pricer.knows_costs() for job in _one_per_model(left)):
        lines.append("For a cost, give the model's prices with --prices or in the plan.")
    return "\n".join([table(rows, numbers=(3, 5, 6, 7, 8)), "", *lines, "Nothing was played."])


def _estimate(jobs: list[Job], sizes: Rehearsals) -> str:
    tokens, cost = _ranges(left := [job for job in jobs if not job.is_finished], sizes)
    return f"{len(left):,} to play. Estimated tokens: {tokens}. Estimated cost: {cost}."


def _row_of(job: Job) -> tuple[str, str, str]:
    planned = job.assignment.planned
    return job.assignment.player.title, planned.strategy, planned.game


def _is_free(job: Job) -> bool:
    player = job.assignment.player
    return player.model.is_free and player.pricer.prices is None


def _one_per_model(jobs: list[Job]) -> Iterable[Job]:
    return {job.assignment.player: job for job in jobs}.values()


def _ranges(jobs: list[Job], sizes: Rehearsals) -> tuple[str, str]:
    paid = [job for job in jobs if not _is_free(job)]
    if not paid:
        return "-", figures.dollars(0)
    (low_tokens, low_cost), (high_tokens, high_cost) = (_use(paid, sizes, g) for g in (LOW, HIGH))
    tokens = _range(low_tokens, high_tokens, figures.count)
    return tokens, _range(low_cost, high_cost, figures.dollars)


def _use(jobs: list[Job], sizes: Rehearsals, guess: Guess) -> tuple[float | None, float | None]:
    """Tokens and dollars, each None if any part of it is unknown."""
    tokens, costs = 0.0, []
    for assignment, episodes in Counter(job.assignment for job in jobs).items():
        rehearsal = sizes.get((assignment.planned.strategy, assignment.planned.game))
        if rehearsal is None:
            return None, None
        requests, usage = rehearsal.usage(assignment, guess)
        tokens += episodes * requests * ((usage.input_tokens or 0) + (usage.output_tokens or 0))
        each = assignment.player.pricer.dollars_for(usage)
        costs.append(None if each is None else episodes * requests * each)
    return tokens, None if None in costs else sum(filter(None, costs))


def _range(low: float | None, high: float | None, show: Callable[[float | None], str]) -> str:
    return "unknown" if low is None or high is None else f"{show(low)} to {show(high)}"
