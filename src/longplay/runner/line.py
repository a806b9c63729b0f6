"""The line to one model: the retry policy, and the decision to stop asking."""

import asyncio
import contextlib
import random
from collections.abc import Callable

from longplay.core.errors import Failure, InputError, ModelError
from longplay.core.messages import Reply, Request
from longplay.core.model import Model

# An address that has never answered is more likely wrong than briefly down.
RETRIES_BEFORE_CONTACT = 2
FIRST_WAIT_S = 0.5
LONGEST_WAIT_S = 30.0
LONGEST_RETRY_AFTER_S = 600.0
# Episodes lost in a row, with no reply in between, after which the model counts as down.
EPISODES_LOST_IN_A_ROW = 3

_MENDS = {
    Failure.UNREACHABLE: "Check that the server is running, and --base-url.",
    Failure.RATE_LIMIT: "Wait, or lower --concurrency.",
    Failure.OUT_OF_MONEY: "Add credit to the account.",
}
_FINAL = (Failure.SET_UP, Failure.OUT_OF_MONEY)

OnRetry = Callable[[ModelError, float], None]


class Line:
    def __init__(self, model: Model, retries: int) -> None:
        self.model = model
        self._retries = retries
        # Why this model is asked no more, once that is so.
        self.stopped_by: Exception | None = None
        self._stopped = asyncio.Event()
        self._replies = 0
        self._reached = False
        self._episodes_lost = 0
        self._jitter = random.Random()

    async def reply(self, request: Request, on_retry: OnRetry) -> Reply:
        """Raises ModelError when it gives up, or InputError if the model has never worked."""
        failures = 0
        replies_seen = self._replies
        while self.stopped_by is None:
            try:
                reply = await self.model.reply(request)
            except ModelError as error:
                self._reached |= error.failure is not Failure.UNREACHABLE
                if error.failure is Failure.CONTEXT_OVERFLOW:
                    raise
                if error.failure is Failure.RATE_LIMIT and self._replies > replies_seen:
                    # Others are being served, so this is a queue and not an outage.
                    failures, replies_seen = min(failures, self._retries - 1), self._replies
                wait_s = self._wait_s(error, failures)
                if wait_s is None:
                    raise self._give_up(error) from None
                failures += 1
                on_retry(error, wait_s)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._stopped.wait(), wait_s)
            else:
                self._replies += 1
                self._reached, self._episodes_lost = True, 0
                return reply
        raise self.stopped_by.with_traceback(None)

    def _wait_s(self, error: ModelError, failures: int) -> float | None:
        retries = self._retries if self._reached else min(self._retries, RETRIES_BEFORE_CONTACT)
        asked_s = error.retry_after_s or 0.0
        if error.failure in _FINAL or failures >= retries or asked_s > LONGEST_RETRY_AFTER_S:
            return None
        backoff_s = min(FIRST_WAIT_S * 2.0**failures, LONGEST_WAIT_S)
        return max(asked_s, backoff_s / 2) + self._jitter.uniform(0, backoff_s / 2)

    def _give_up(self, error: ModelError) -> Exception:
        message = f"{str(error).rstrip('.')}. {_MENDS.get(error.failure, '')}".strip()
        is_refused = error.failure is Failure.SET_UP and not self._replies
        final = InputError(message) if is_refused else ModelError(error.failure, message)
        self._episodes_lost += 1
        if self.stopped_by is None and (
            is_refused
            or error.failure in (Failure.UNREACHABLE, Failure.OUT_OF_MONEY)
            or self._episodes_lost >= EPISODES_LOST_IN_A_ROW
        ):
            self.stopped_by = final
            self._stopped.set()
        return final
