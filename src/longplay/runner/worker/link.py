"""One episode's way to its model. The coordinator says when to send, and when to give up."""

import asyncio

from longplay.core.errors import Failure, ModelError
from longplay.core.messages import Request
from longplay.core.model import Model
from longplay.core.prices import Cost
from longplay.core.printable import printable
from longplay.records.lines import Problem, ResponseLine, now_ms
from longplay.runner.messages import Answered, Failed, Go, News, Outbox, Priced, Want


class Link:
    def __init__(self, attempt: int, outbox: Outbox, model: Model, is_priced: bool) -> None:
        self.model = model
        self._attempt, self._outbox, self._is_priced = attempt, outbox, is_priced
        self._answer: asyncio.Future[Cost | None] | None = None

    async def response_to(self, custom_id: str, request: Request, size: int) -> ResponseLine:
        failed: list[Problem] = []
        await self._ask_coordinator(Want(self._attempt, size))
        while True:
            sent_ms = now_ms()
            try:
                reply = await self.model.reply(request)
                break
            except ModelError as error:
                problem = Problem(error.failure.value, printable(str(error)))
                news = Failed(self._attempt, error.failure, problem.message, error.retry_after_s)
                if error.failure is Failure.CONTEXT_OVERFLOW:
                    self._outbox.put(news)
                    return ResponseLine.of_error(custom_id, sent_ms, error.status, problem, failed)
            failed.append(problem)
            await self._ask_coordinator(news)
        cost, answered = None, Answered(self._attempt, reply.usage)
        if self._is_priced:
            cost = await self._ask_coordinator(answered)
        else:
            self._outbox.put(answered)
        return ResponseLine.of_reply(custom_id, sent_ms, reply, cost, failed)

    def hear(self, order: Go | Priced) -> None:
        if self._answer is not None and not self._answer.done():
            self._answer.set_result(order.cost if isinstance(order, Priced) else None)

    def _ask_coordinator(self, news: News) -> asyncio.Future[Cost | None]:
        self._outbox.put(news)
        self._answer = asyncio.get_running_loop().create_future()
        return self._answer
