"""Carries out a plan, from taking its locks to the last episode."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Callable, Iterator

from longplay.core import figures
from longplay.core.errors import InputError
from longplay.core.machine import cores
from longplay.records.plans import Planned, save_plan
from longplay.records.reader import Stored
from longplay.runner.channels.channel import Channel
from longplay.runner.channels.child import Child
from longplay.runner.channels.inline import Inline
from longplay.runner.coordinator import host
from longplay.runner.coordinator.attendant import Setback
from longplay.runner.coordinator.budget import BUDGET, Budget, spent_on
from longplay.runner.coordinator.display import Display
from longplay.runner.coordinator.leftovers import bring_up_to_date, forget_refused
from longplay.runner.coordinator.pool import Pool
from longplay.runner.coordinator.scheduler import Scheduler
from longplay.runner.messages import BAD_INPUT
from longplay.runner.planning.assignments import Assignment
from longplay.runner.planning.plan import Plan
from longplay.runner.planning.work import Job, jobs_of, prepare, sole_use, stored_for
from longplay.runner.threads import in_thread

# Fewer episodes than this do not repay the start of another worker.
_EPISODES_PER_WORKER = 8
_log = logging.getLogger("longplay")


def carry_out(plan: Plan, assignments: list[Assignment], display: Display) -> list[Setback]:
    """Plays what is left. On KeyboardInterrupt, every episode has been left fit to resume."""
    runs, setups = plan.runs_folder, [assignment.planned for assignment in assignments]
    host.allow_many_open_files()
    with _workers(plan) as (channel, most_workers), sole_use(assignments, runs):
        stored = stored_for(assignments, runs)
        jobs = jobs_of(assignments, stored)
        prepare([job for job in jobs if not job.is_finished])
        bring_up_to_date(jobs, plan)
        budget = Budget(plan.budget, 0.0 if plan.budget is None else _spent(jobs, stored))
        schedulers = [
            Scheduler(player, [job for job in jobs if job.assignment.player is player], plan)
            for player in dict.fromkeys(assignment.player for assignment in assignments)
        ]
        at_once = sum(scheduler.at_once for scheduler in schedulers)
        size = min(most_workers, math.ceil(at_once / _EPISODES_PER_WORKER))
        pool = Pool(channel, min(plan.workers or size, at_once), plan.hang_timeout)
        display.begin([scheduler.progress for scheduler in schedulers], runs)
        try:
            with host.terminate_as_interrupt():
                host.run_beside(_play(schedulers, pool, budget, plan, setups), display.refresh)
        finally:
            display.finish()
        setbacks = [setback for scheduler in schedulers for setback in scheduler.setbacks]
        forget_refused(jobs, setbacks, runs, setups)
    if any(setback.why.reason == BUDGET for setback in setbacks):
        spent = figures.dollars(budget.spent)
        _log.warning(f"The plan has cost {spent} so far. Raise --budget to go on.")
    return setbacks


@contextlib.contextmanager
def _workers(plan: Plan) -> Iterator[tuple[Callable[[float], Channel], int]]:
    """How to reach a worker, and how many cores there are for them."""
    if plan.ray is not None:
        from longplay.runner.channels import cluster

        with cluster.connected(plan.ray) as cluster_cores:
            yield cluster.Actor, cluster_cores
    else:
        yield (Inline, 1) if plan.workers == 0 else (Child, cores())


def _spent(jobs: list[Job], stored: Stored) -> float:
    pricers = {job.id: job.assignment.player.pricer for job in jobs}
    records = [*stored.runs, *stored.set_aside]
    return math.fsum(spent_on(run, pricers[run.config.id]) for run in records)


async def _play(
    schedulers: list[Scheduler], pool: Pool, budget: Budget, plan: Plan, setups: list[Planned]
) -> None:
    busy = [scheduler for scheduler in schedulers if scheduler.jobs]
    try:
        # Every model is loaded before any is paid, in case one of them cannot be.
        opening = asyncio.gather(*(pool.open(scheduler.player) for scheduler in busy))
        for pricer in (scheduler.player.pricer for scheduler in busy):
            if pricer.adds_costs:
                await in_thread(pricer.knows_costs)
        problems = await opening
        for problem in problems:
            if problem is not None and problem.reason == BAD_INPUT:
                raise InputError(problem.message)
        save_plan(plan.runs_folder, setups)
        async with asyncio.TaskGroup() as group:
            for scheduler, problem in zip(busy, problems, strict=True):
                group.create_task(scheduler.play(pool, budget, problem))
    finally:
        await pool.close()
