"""One try at an episode on one worker: writes what the worker reports, and answers its requests."""

import asyncio
import itertools
import time
from dataclasses import dataclass

from longplay.core.errors import Failure
from longplay.records.run_folder import RunFolder, Unfinished
from longplay.records.stats import Stats
from longplay.runner import messages
from longplay.runner.channels.channel import Remains
from longplay.runner.coordinator.line import Call, Line
from longplay.runner.coordinator.post import Post
from longplay.runner.coordinator.progress import Progress
from longplay.runner.messages import Abandoned, AttemptNews, Failed
from longplay.runner.planning.work import Job

SYSTEM_ERROR = "system_error"
TIME_LIMIT = "time_limit"

_numbers = itertools.count()


@dataclass(frozen=True)
class Errand:
    """What stays the same over all attempts at an episode."""

    job: Job
    line: Line
    progress: Progress
    # By time.monotonic().
    deadline: float


class Attempt:
    def __init__(self, errand: Errand, folder: RunFolder, post: Post) -> None:
        self.number = next(_numbers)
        loop = asyncio.get_running_loop()
        self.result: asyncio.Future[Stats | Abandoned | Remains] = loop.create_future()
        # Done once it has made a step that was not in the record.
        self.advanced: asyncio.Future[None] = loop.create_future()
        self._errand, self._folder, self._post = errand, folder, post
        self._line, self._progress = errand.line, errand.progress
        self._call: Call | None = None
        post.attempts[self.number] = self
        self._progress.begin_episode(errand.job.id)

    def hear(self, news: AttemptNews) -> None:
        try:
            match news:
                case messages.Append():
                    self._folder.append(news.name, news.data)
                case messages.Want():
                    self._want(news.request_bytes)
                case messages.Answered():
                    self._answered(news)
                case messages.Stepped():
                    self._stepped(news.account)
                case messages.KeepPicture():
                    self._folder.keep_picture(news.path, news.png)
                case messages.Cut():
                    self._folder.cut(news.name, news.length)
                case Failed():
                    assert self._call is not None
                    self._line.failed(self._call, news)
                    if news.failure is Failure.CONTEXT_OVERFLOW:
                        self._folder.log(news.message, "WARNING")
                case messages.Finished():
                    self._end(news.stats)
                case Abandoned():
                    self._end(news)
        except OSError as error:
            why = cannot_write(error)
            self.stop(why)
            # Further replies could not be kept either.
            self._line.stop(why)

    def lose(self, remains: Remains) -> None:
        self._end(remains)

    def go(self) -> None:
        self._post.outbox.put(messages.Go(self.number))

    def stop(self, why: Unfinished) -> None:
        if not self.result.done():
            self._post.outbox.put(messages.Stop(self.number))
        self._end(Abandoned(self.number, why))

    def note_retry(self, failed: Failed, wait_s: float) -> None:
        self._progress.add_retry(failed)
        self._folder.log(f"{failed.message}; trying again in {wait_s:.1f} s", "WARNING")

    def _want(self, request_bytes: int) -> None:
        assignment = self._errand.job.assignment
        # Here, between requests, so that the limit wastes no reply.
        if time.monotonic() >= self._errand.deadline:
            self.stop(Unfinished(TIME_LIMIT, "Their time (--max-episode-time) ran out."))
        else:
            self._call = Call(self, -assignment.typical_steps, request_bytes)
            self._line.want(self._call)

    def _answered(self, news: messages.Answered) -> None:
        assert self._call is not None
        usage, pricer = news.usage, self._errand.job.assignment.player.pricer
        dollars = usage.total_cost
        if pricer.adds_costs:
            cost = pricer.cost_of(usage)
            dollars = dollars if cost is None else cost.total
            self._post.outbox.put(messages.Priced(self.number, cost))
        counts = [n for n in (usage.input_tokens, usage.output_tokens) if n is not None]
        tokens = sum(counts) if counts else None
        self._progress.add_reply(tokens, dollars)
        self._line.answered(self._call, tokens, dollars)

    def _stepped(self, account: str | None) -> None:
        self._progress.add_step(self._errand.job.id, account is not None)
        if account is not None:
            self._folder.log(account)
            if not self.advanced.done():
                self.advanced.set_result(None)

    def _end(self, result: Stats | Abandoned | Remains) -> None:
        self._post.attempts.pop(self.number, None)
        if self._call is not None:
            self._line.drop(self._call)
        if not self.result.done():
            self.result.set_result(result)


def cannot_write(error: OSError) -> Unfinished:
    message = f"The record cannot be written: {error.strerror}. Make room, or mend the folder."
    return Unfinished(SYSTEM_ERROR, message)
