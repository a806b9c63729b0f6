"""Carries out a plan, from checking it to the last episode."""

import asyncio
import concurrent.futures
import contextlib
import logging
import shutil
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

import msgspec

from longplay.core.errors import InputError
from longplay.records import paths
from longplay.records.json_files import DamagedError
from longplay.records.plans import Planned, plan_path, save_plan
from longplay.records.run_folder import DivergedError, RunFolder
from longplay.runner.assignments import Assignment
from longplay.runner.display import Display
from longplay.runner.plan import Plan
from longplay.runner.replay import draw_screenshots
from longplay.runner.scheduler import BAD_INPUT, Scheduler, Setback
from longplay.runner.threads import start_thread
from longplay.runner.work import Job, jobs_of, prepare, sole_use

_REFRESH_S = 0.25
_log = logging.getLogger("longplay")


def carry_out(plan: Plan, assignments: list[Assignment], display: Display) -> list[Setback]:
    """Plays what is left. On KeyboardInterrupt, every episode has been left fit to resume."""
    runs, setups = plan.runs_folder, [assignment.planned for assignment in assignments]
    _allow_many_open_files()
    with sole_use(assignments, runs), _terminate_as_interrupt():
        jobs = jobs_of(assignments, runs)
        to_draw = [job for job in jobs if plan.screenshots and _lacks_screenshots(job)]
        prepare([*to_draw, *(job for job in jobs if not job.is_finished)])
        _draw(to_draw)
        schedulers = [
            Scheduler(
                p, [job for job in jobs if job.assignment.player is p], runs, plan.screenshots
            )
            for p in dict.fromkeys(assignment.player for assignment in assignments)
        ]
        display.begin([scheduler.progress for scheduler in schedulers], runs)
        _run_while_displaying(schedulers, runs, setups, display)
        setbacks = [setback for scheduler in schedulers for setback in scheduler.setbacks]
        _forget_refused(jobs, setbacks, runs, setups)
    return setbacks


def _run_while_displaying(
    schedulers: list[Scheduler], runs: Path, setups: list[Planned], display: Display
) -> None:
    # A thread of its own, because the caller's may be running an event loop, as a notebook's does.
    loop = asyncio.new_event_loop()
    task = loop.create_task(_play(schedulers, runs, setups))

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(asyncio.wait([task]))

    ended = start_thread(run)
    try:
        while not concurrent.futures.wait([ended], _REFRESH_S).done:
            display.refresh()
    except BaseException:
        with contextlib.suppress(RuntimeError):  # the loop has closed already
            loop.call_soon_threadsafe(task.cancel)
        ended.result()
        raise
    finally:
        display.end()
    ended.result()
    task.result()


async def _play(schedulers: list[Scheduler], runs: Path, setups: list[Planned]) -> None:
    busy = [scheduler for scheduler in schedulers if scheduler.jobs]
    async with contextlib.AsyncExitStack() as opened:
        for scheduler in busy:
            opened.push_async_callback(scheduler.player.model.close)
            await scheduler.player.model.open()
        save_plan(runs, setups)
        async with asyncio.TaskGroup() as group:
            for scheduler in busy:
                group.create_task(scheduler.play())


def _lacks_screenshots(job: Job) -> bool:
    return job.run is not None and job.is_finished and not job.run.config.take_screenshots


def _draw(jobs: list[Job]) -> None:
    if jobs:
        _log.info(f"Drawing screenshots for {len(jobs)} finished episodes, by replay.")
    for job in jobs:
        assert job.run is not None
        folder = RunFolder(job.run.folder)
        try:
            with job.assignment.new_game() as game:
                draw_screenshots(game, job.seed, folder)
            folder.rewrite(msgspec.structs.replace(job.run.config, take_screenshots=True))
        except (DivergedError, DamagedError, InputError) as error:
            _log.warning(f"{folder.path} cannot be drawn to its end: {error}.")


def _forget_refused(
    jobs: list[Job], setbacks: list[Setback], runs: Path, setups: list[Planned]
) -> None:
    """A misspelt model or a broken prompt must not stay on the leaderboard as an empty row."""
    refused = {
        setback.job.id: setback.folder
        for setback in setbacks
        if setback.why.reason == BAD_INPUT
        and setback.job.run is None
        and not (setback.folder and _has_play(setback.folder))
    }
    real = {job.assignment.planned.player_identity for job in jobs if job.id not in refused}
    kept = [setup for setup in setups if setup.player_identity in real]
    if len(kept) == len(setups):
        return
    for job in jobs:
        if job.assignment.planned.player_identity not in real and (folder := refused[job.id]):
            shutil.rmtree(folder)
            with contextlib.suppress(OSError):  # as far up as they are empty
                for parent in folder.parents[: paths.RUN_DEPTH - 1]:
                    parent.rmdir()
    if kept:
        save_plan(runs, kept)
    plan_path(runs, setups).unlink()


def _has_play(folder: Path) -> bool:
    responses = folder / paths.RESPONSES
    return responses.exists() and responses.stat().st_size > 0


@contextlib.contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """A cluster's scheduler or `docker stop` then gets the same orderly end as Ctrl-C."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _allow_many_open_files() -> None:
    """Each episode in flight holds a socket, and the usual limit is as low as 256."""
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = 65536 if hard == resource.RLIM_INFINITY else min(hard, 65536)
        if 0 <= soft < most:
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
