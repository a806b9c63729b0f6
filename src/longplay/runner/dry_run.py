"""Says what a plan would play, and touches nothing."""

import itertools

from longplay.core import figures
from longplay.core.tables import table
from longplay.runner.work import Job

_MOST_SEEDS_SHOWN = 6


def describe(jobs: list[Job]) -> str:
    rows = [["Model", "Strategy", "Game", "Tasks", "Seeds", "Episodes", "To play", "Steps"]]
    for (model, strategy, game), group in itertools.groupby(jobs, _row_of):
        own = list(group)
        tasks = len({job.assignment.planned.task for job in own})
        seeds = list(dict.fromkeys(str(job.seed) for job in own))
        if len(seeds) > _MOST_SEEDS_SHOWN:
            seeds[2:-1] = ["..."]
        counts = [f"{n:,}" for n in (len(own), len(_left(own)), _steps(own))]
        rows.append([model, strategy, game, str(tasks), " ".join(seeds), *counts])
    return (
        f"{table(rows, numbers=(3, 5, 6, 7))}\n\n"
        f"{figures.counted(len(jobs), 'episode')} under {jobs[0].assignment.planned.protocol}: "
        f"{len(_left(jobs)):,} to play, which typically take {_steps(jobs):,} steps. "
        "Nothing was played or written."
    )


def _row_of(job: Job) -> tuple[str, str, str]:
    planned = job.assignment.planned
    return job.assignment.player.title, planned.strategy, planned.game


def _left(jobs: list[Job]) -> list[Job]:
    return [job for job in jobs if not job.is_finished]


def _steps(jobs: list[Job]) -> int:
    return sum(job.assignment.typical_steps for job in _left(jobs))
