"""The money that a plan may spend, over all its invocations."""

import contextlib
import itertools
import math
from collections import deque
from collections.abc import Callable

from longplay.core import figures
from longplay.records import paths
from longplay.records.journal import Journal
from longplay.records.json_files import DamagedError
from longplay.records.lines import ResponseLine
from longplay.records.reader import Run
from longplay.records.run_folder import Unfinished
from longplay.runner.planning.pricing import Pricer

BUDGET = "budget"
_COSTS_REMEMBERED = 64
_UNPRICED_REPLIES_TOLERATED = 3
# So that rounding cannot refuse the request that uses up the budget exactly.
_SLACK = 1e-9


class Budget:
    def __init__(self, dollars: float | None, spent: float) -> None:
        self.dollars = math.inf if dollars is None else dollars
        self.spent = spent
        self.reserved = 0.0
        # Each is called when money may have come free.
        self.watchers: list[Callable[[], object]] = []


class Account:
    """One model's use of the budget. A request in flight holds the dearest recent price."""

    def __init__(self, budget: Budget, is_free: bool) -> None:
        self._budget = budget
        self.is_limited = math.isfinite(budget.dollars) and not is_free
        self._recent: deque[float] = deque(maxlen=_COSTS_REMEMBERED)
        self._in_flight = self._unpriced = 0

    def watch(self, watcher: Callable[[], object]) -> None:
        if self.is_limited:
            self._budget.watchers.append(watcher)

    def refusal(self) -> Unfinished | None:
        """Why this model can be asked no more, if so."""
        budget = self._budget
        if not self.is_limited:
            return None
        if not self._recent and self._unpriced >= _UNPRICED_REPLIES_TOLERATED:
            problem = "The replies report no usage, so the budget cannot be kept. Drop --budget."
            return Unfinished(BUDGET, problem)
        if budget.spent + max(self._price, 2 * _SLACK) <= budget.dollars + _SLACK:
            return None
        return Unfinished(BUDGET, f"The budget of {figures.dollars(budget.dollars)} is used up.")

    def must_wait(self) -> bool:
        budget = self._budget
        if not self.is_limited or not self._recent:
            # Until a price is known, one request at a time.
            return self.is_limited and self._in_flight > 0
        return budget.spent + budget.reserved + self._price > budget.dollars + _SLACK

    def reserve(self) -> float:
        self._in_flight += 1
        dollars = self._price if self.is_limited else 0.0
        self._budget.reserved += dollars
        return dollars

    def pay(self, reserved: float, dollars: float | None) -> None:
        """A reply whose cost is unknown counts at what was reserved for it."""
        if dollars is None:
            self._unpriced += 1
        else:
            self._recent.append(dollars)
        self._budget.spent += reserved if dollars is None else dollars
        self.release(reserved)

    def write_off(self, reserved: float) -> None:
        self._budget.spent += reserved
        self.release(reserved)

    def release(self, reserved: float) -> None:
        self._in_flight -= 1
        self._budget.reserved -= reserved
        for watcher in self._budget.watchers:
            watcher()

    @property
    def _price(self) -> float:
        return max(self._recent, default=0.0)


def spent_on(run: Run, pricer: Pricer) -> float:
    """Replies that were recorded without a cost are counted at today's prices."""
    if run.stats is not None and not run.stats.unknown.get("total_cost"):
        return run.stats.total.get("total_cost") or 0.0
    total = last = 0.0
    # Resuming reports a damaged record; what can be read of it was still paid for.
    with contextlib.suppress(DamagedError):
        responses = Journal(run.folder / paths.RESPONSES, ResponseLine)
        for line in itertools.islice(responses, run.config.inherited_replies, None):
            if line.error is None:
                usage = line.reply().usage
                cost = pricer.dollars_for(usage) if usage.total_cost is None else usage.total_cost
                last = last if cost is None else cost
                total += last
    return total
