"""The line to one model: when each request goes, when it is tried again, and when to stop."""

import asyncio
import heapq
import itertools
import random
from dataclasses import dataclass
from typing import Protocol

from longplay.core.errors import Failure
from longplay.records.run_folder import Unfinished
from longplay.runner.coordinator.budget import Account
from longplay.runner.coordinator.pace import Pace, Slot
from longplay.runner.messages import BAD_INPUT, Failed

# An address that has never answered is more likely wrong than briefly down.
RETRIES_BEFORE_CONTACT = 2
FIRST_WAIT_S = 0.5
LONGEST_WAIT_S = 30.0
LONGEST_RETRY_AFTER_S = 600.0
# Episodes lost in a row, with no reply in between, after which the model counts as down.
EPISODES_LOST_IN_A_ROW = 3

_MENDS = {
    Failure.UNREACHABLE: "Check that the server is running, and --base-url.",
    Failure.RATE_LIMIT: "Wait, or set --requests-per-minute or --tokens-per-minute.",
    Failure.OUT_OF_MONEY: "Add credit to the account, or wait for its quota to renew.",
}
_FINAL = (Failure.SET_UP, Failure.OUT_OF_MONEY, Failure.LEFT)


class Caller(Protocol):
    def go(self) -> None: ...

    def stop(self, why: Unfinished) -> None: ...

    def note_retry(self, failed: Failed, wait_s: float) -> None: ...


@dataclass(eq=False)
class Call:
    """One request, through all its attempts."""

    caller: Caller
    # The lowest goes first.
    priority: int
    request_bytes: int
    failures: int = 0
    replies_seen: int = 0
    # While it is in flight.
    slot: Slot | None = None
    reserved: float = 0.0
    is_dropped: bool = False


class Line:
    def __init__(self, pace: Pace, account: Account, retries: int) -> None:
        self._pace, self._account, self._retries = pace, account, retries
        # Why this model is asked no more, once that is so.
        self.stopped_by: Unfinished | None = None
        self._loop = asyncio.get_running_loop()
        self._queue: list[tuple[int, int, Call]] = []
        self._arrivals = itertools.count()
        self._resting: dict[Call, asyncio.TimerHandle] = {}
        self._alarm: asyncio.TimerHandle | None = None
        self._replies = self._episodes_lost = 0
        self._reached = False
        self._jitter = random.Random()
        account.watch(lambda: self._loop.call_soon(self._dispatch))

    def want(self, call: Call) -> None:
        self._resting.pop(call, None)
        if not call.failures:
            call.replies_seen = self._replies
        heapq.heappush(self._queue, (call.priority, next(self._arrivals), call))
        self._dispatch()

    def answered(self, call: Call, tokens: int | None, dollars: float | None) -> None:
        self._pace.answered(self._land(call), tokens)
        self._account.pay(call.reserved, dollars)
        self._replies += 1
        self._reached, self._episodes_lost = True, 0
        self._dispatch()

    def failed(self, call: Call, failed: Failed) -> None:
        self._pace.failed(self._land(call), failed.failure is Failure.RATE_LIMIT)
        self._account.release(call.reserved)
        self._reached |= failed.failure is not Failure.UNREACHABLE
        if failed.failure is Failure.RATE_LIMIT and self._replies > call.replies_seen:
            # Others are being served, so this is a queue and not an outage.
            call.failures, call.replies_seen = min(call.failures, self._retries - 1), self._replies
        if failed.failure is not Failure.CONTEXT_OVERFLOW:
            self._retry_or_give_up(call, failed)
        self._dispatch()

    def drop(self, call: Call) -> None:
        """Its episode is over, or lost. If it was sent, it will probably be billed."""
        call.is_dropped = True
        if call in self._resting:
            self._resting.pop(call).cancel()
        if call.slot is not None:
            self._pace.failed(self._land(call), is_rate_limit=False)
            self._account.write_off(call.reserved)
            self._loop.call_soon(self._dispatch)

    def stop(self, why: Unfinished) -> None:
        """Requests in flight are still awaited, as they are paid for."""
        self.stopped_by = self.stopped_by or why
        waiting = [*self._resting, *(call for _, _, call in self._queue)]
        self._queue.clear()
        for call in waiting:
            if not call.is_dropped:
                call.caller.stop(self.stopped_by)

    def _land(self, call: Call) -> Slot:
        assert call.slot is not None
        slot, call.slot = call.slot, None
        return slot

    def _dispatch(self) -> None:
        while self._queue:
            if why := self.stopped_by or self._account.refusal():
                return self.stop(why)
            now = self._loop.time()
            wait_s = None if self._account.must_wait() else self._pace.wait_s(now)
            if wait_s:
                if self._alarm is not None:
                    self._alarm.cancel()
                self._alarm = self._loop.call_later(wait_s, self._dispatch)
            if wait_s != 0:
                return None
            _, _, call = heapq.heappop(self._queue)
            if not call.is_dropped:
                call.slot = self._pace.start(now, call.request_bytes)
                call.reserved = self._account.reserve()
                call.caller.go()
        return None

    def _retry_or_give_up(self, call: Call, failed: Failed) -> None:
        retries = self._retries if self._reached else min(self._retries, RETRIES_BEFORE_CONTACT)
        asked_s = failed.retry_after_s or 0.0
        if self.stopped_by is not None:
            call.caller.stop(self.stopped_by)
        elif (
            failed.failure in _FINAL or call.failures >= retries or asked_s > LONGEST_RETRY_AFTER_S
        ):
            call.caller.stop(self._give_up(failed))
        else:
            backoff_s = min(FIRST_WAIT_S * 2.0**call.failures, LONGEST_WAIT_S)
            wait_s = max(asked_s, backoff_s / 2) + self._jitter.uniform(0, backoff_s / 2)
            call.failures += 1
            self._resting[call] = self._loop.call_later(wait_s, self.want, call)
            call.caller.note_retry(failed, wait_s)

    def _give_up(self, failed: Failed) -> Unfinished:
        message = f"{failed.message.rstrip('.')}. {_MENDS.get(failed.failure, '')}".strip()
        is_refused = failed.failure is Failure.SET_UP and not self._replies
        why = Unfinished(BAD_INPUT if is_refused else failed.failure.value, message)
        self._episodes_lost += 1
        if (
            is_refused
            or failed.failure in (Failure.UNREACHABLE, Failure.OUT_OF_MONEY, Failure.LEFT)
            or self._episodes_lost >= EPISODES_LOST_IN_A_ROW
        ):
            self.stop(why)
        return why
