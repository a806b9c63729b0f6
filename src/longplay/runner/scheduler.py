"""Plays jobs, many at a time, and sees to it that each ends either finished or accounted for."""

import asyncio
import contextlib
import logging
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from longplay.core.errors import InputError, ModelError
from longplay.core.printable import printable
from longplay.records.config import Config
from longplay.records.json_files import DamagedError
from longplay.records.run_folder import SET_ASIDE, DivergedError, RunFolder, Unfinished
from longplay.runner.episode import Episode
from longplay.runner.line import Line
from longplay.runner.players import Player
from longplay.runner.progress import Progress
from longplay.runner.work import Job

BAD_INPUT = "bad_input"
BUG = "error"
INTERRUPTED = "interrupted"

_log = logging.getLogger("longplay")


@dataclass(frozen=True)
class Setback:
    """An episode that was left unfinished."""

    job: Job
    why: Unfinished
    # None if it was not even begun.
    folder: Path | None


class Scheduler:
    """Plays the jobs of one model."""

    def __init__(self, player: Player, jobs: list[Job], runs: Path, screenshots: bool) -> None:
        self.player = player
        self.setbacks: list[Setback] = []
        self.progress = Progress(player.title)
        self.progress.planned = len(jobs)
        self.progress.finished = sum(job.is_finished for job in jobs)
        self._runs, self._screenshots = runs, screenshots
        # The longest episodes set the wall time, so they start first.
        self.jobs = [job for job in jobs if not job.is_finished]
        self.jobs.sort(key=lambda job: -job.assignment.typical_steps)
        for job in self.jobs:
            self.progress.expect(job.assignment.planned.game, job.assignment.typical_steps)

    async def play(self) -> None:
        line, queue = Line(self.player.model, self.player.retries), iter(self.jobs)
        self.progress.start()
        async with asyncio.TaskGroup() as group:
            for _ in range(min(self.player.concurrency, len(self.jobs))):
                group.create_task(self._play_from(queue, line))
                # So that the first request need not wait until every episode has been set up.
                await asyncio.sleep(0.001)

    async def _play_from(self, queue: Iterator[Job], line: Line) -> None:
        for job in queue:
            if line.stopped_by is None:
                setback = await self._play(job, line)
            else:
                setback = Setback(job, _why(line.stopped_by), None)
            if setback is not None:
                self.setbacks.append(setback)
            self.progress.end_episode(job.id, job.assignment.planned.game, setback is None)

    async def _play(self, job: Job, line: Line) -> Setback | None:
        folder = None
        try:
            if job.run is not None:
                config, folder = job.run.config, RunFolder(job.run.folder)
                if self._screenshots and not config.take_screenshots:
                    config = msgspec.structs.replace(config, take_screenshots=True)
                    folder.rewrite(config)
                try:
                    await self._play_in(folder, config, job, line)
                    return None
                except (DivergedError, DamagedError) as error:
                    folder.leave_unfinished(Unfinished(SET_ASIDE, str(error)))
                    _log.warning(
                        f"{folder.path} cannot be resumed: {error}. "
                        "It is kept as it is, and the episode starts again in a new folder."
                    )
                    folder = None
            config = job.assignment.config(job.seed, job.repeat, self._screenshots)
            folder = RunFolder.create(self._runs, config, job.assignment.strategy_file())
            await self._play_in(folder, config, job, line)
            return None
        # A game or a strategy may call sys.exit, which must not end the other episodes.
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            task = asyncio.current_task()
            is_interrupted = task is not None and task.cancelling() > 0
            why = Unfinished(INTERRUPTED, "The run was stopped.") if is_interrupted else _why(error)
            # A full disk takes no note either. The missing stats.json says enough.
            with contextlib.suppress(OSError):
                if folder is not None:
                    if why.reason == BUG:
                        for text in "".join(traceback.format_exception(error)).splitlines():
                            folder.log(text, "ERROR")
                    folder.leave_unfinished(why)
            if is_interrupted:
                raise asyncio.CancelledError from None
            return Setback(job, why, folder.path if folder else None)

    async def _play_in(self, folder: RunFolder, config: Config, job: Job, line: Line) -> None:
        self.progress.begin_episode(job.id)
        with contextlib.closing(folder), job.assignment.new_game() as game:
            strategy = job.assignment.new_strategy()
            await Episode(config, game, strategy, folder, line, self.progress).play()


def _why(error: BaseException) -> Unfinished:
    match error:
        case ModelError():
            return Unfinished(error.failure.value, str(error))
        case InputError():
            return Unfinished(BAD_INPUT, str(error))
        case OSError(errno=int(), strerror=str()):
            return Unfinished("system_error", f"A file cannot be used: {error.strerror}.")
    problem = printable(f"{type(error).__name__}: {error}", 300).rstrip(". :")
    return Unfinished(BUG, f"The code failed with {problem}. Its run.log has the traceback.")
