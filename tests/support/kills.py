"""A server's side of a test that kills processes."""

import contextlib
import math
import re
from pathlib import Path

from tests.support.runs import by_prompt, wait_until

_POSITION = re.compile(r"(\w+) (\d+): square \d+ at time (\d+)")


class Witness:
    """Answers the game Walk by its prompts, and notices a request whose reply is on record."""

    def __init__(self, server):
        self.asked_though_recorded = []
        self._server = server
        self._limit = math.inf
        server.answer = self._answer

    def begin(self):
        """Forgets the requests so far, and returns their number. From now on it pauses."""
        count, self._limit = len(self._server.requests), 0
        self._server.requests.clear()
        return count

    def pause_after(self, requests):
        """Lets some more requests through, so that the run cannot end before the next kill."""
        self._limit = len(self._server.requests) + requests
        wait_until(lambda: len(self._server.requests) >= self._limit)

    def end(self):
        self._limit = math.inf

    def _answer(self, request):
        task, seed, time = _POSITION.findall(request.last_text)[-1]
        for file in Path("runs").glob(f"v*/*/*/*/*_{task}__{seed}/responses.jsonl"):
            with contextlib.suppress(OSError):
                if file.read_bytes().count(b"\n") > int(time):
                    self.asked_though_recorded.append((task, seed, time))
        wait_until(lambda: request.number <= self._limit or self._server.closing.is_set())
        return by_prompt(request)
