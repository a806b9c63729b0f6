"""Plays the jobs of one model, many at a time."""

import asyncio
import math
import time
from collections.abc import Iterator

from longplay.records.run_folder import Unfinished
from longplay.runner.coordinator.attempt import Errand
from longplay.runner.coordinator.attendant import Attendant, Setback
from longplay.runner.coordinator.budget import Account, Budget
from longplay.runner.coordinator.line import Line
from longplay.runner.coordinator.pace import Pace
from longplay.runner.coordinator.pool import Pool
from longplay.runner.coordinator.progress import Progress
from longplay.runner.planning.agenda import Agenda
from longplay.runner.planning.plan import Plan
from longplay.runner.planning.players import Player
from longplay.runner.planning.work import Job


class Scheduler:
    def __init__(self, player: Player, agenda: Agenda, plan: Plan) -> None:
        self.player, self._agenda, self._plan = player, agenda, plan
        self.setbacks: list[Setback] = []
        left = sum(job.assignment.player is player and not job.is_finished for job in agenda.jobs)
        self.at_once = min(player.concurrency, left)
        self.progress = Progress(player.title)
        self._jobs: list[Job] = []

    def take(self, batch: list[Job]) -> None:
        own = [job for job in batch if job.assignment.player is self.player]
        self._jobs = [job for job in own if not job.is_finished]
        # The longest episodes set the wall time, so they start first. Among equals, those begun
        # already, so that a budget that is raised bit by bit finishes some.
        self._jobs.sort(key=lambda job: (-job.assignment.typical_steps, job.run is None))
        self.progress.planned += len(own)
        self.progress.finished += len(own) - len(self._jobs)
        for job in self._jobs:
            self.progress.expect(job.assignment.planned.game, job.assignment.typical_steps)

    def connect(self, budget: Budget, problem: Unfinished | None) -> Line:
        """`problem` is why the model could not be loaded, if it could not."""
        player = self.player
        pace = Pace(player.concurrency, player.requests_per_minute, player.tokens_per_minute)
        line = Line(pace, Account(budget, player.model.is_free), player.retries)
        if problem is not None:
            line.stop(problem)
        self.progress.start(pace)
        return line

    async def play(self, pool: Pool, line: Line) -> None:
        """The batch that it took last."""
        queue = iter(self._jobs)
        async with asyncio.TaskGroup() as group:
            for _ in range(self.at_once):
                group.create_task(self._play_from(queue, pool, line))
                # So that the first request need not wait until every folder has been made.
                await asyncio.sleep(0)

    async def _play_from(self, queue: Iterator[Job], pool: Pool, line: Line) -> None:
        for job in queue:
            async with pool.seat(job.assignment.planned.game, job.assignment.most_at_once):
                deadline = time.monotonic() + (self._plan.max_episode_time or math.inf)
                errand = Errand(job, line, self.progress, deadline)
                attendant = Attendant(errand, pool, self._plan)
                try:
                    setback = await attendant.see_through()
                finally:
                    if run := attendant.run:
                        self._agenda.records[job.id] = run
            if setback is not None:
                self.setbacks.append(setback)
            self.progress.end_episode(job.id, job.assignment.planned.game, setback is None)
