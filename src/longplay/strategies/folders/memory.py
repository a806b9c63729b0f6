"""What the memory template is told of earlier replies, by each dialect's rules."""

import json
import re
from abc import ABC, abstractmethod
from collections import deque
from typing import Any

from longplay.core.messages import Reply
from longplay.strategies.folders.moves import Call

REASONING = "reasoning"

_REMEMBERED_MOVES = 10
_QUOTED_CHARACTERS = 200
_REFUSAL = re.compile(r"\[(?P<name>\w+)\] (?P<reason>.*)", re.DOTALL)
_OLD_CODES = {"INVALID_STATE": "E009", "NOT_ALLOWED": "E016"}


class Memory(ABC):
    def __init__(self) -> None:
        self._error: str | None = None
        self._refusal: str | None = None

    def variables(self, tidy: bool) -> dict[str, Any]:
        """With `tidy`, only well-formed calls are in them, and each has a `reasoning`."""
        messages = {"last_error_call_msg": self._error, "last_failed_call_msg": self._refusal}
        return {**self._past(tidy), **messages}

    def replied(self, reply: Reply, call: Call | None, defect: str) -> None:
        """`call` is what the reply held. If it is None, `defect` says why."""
        if call is None:
            self._error = defect

    def accepted(self, call: Call) -> None:
        self._error = self._refusal = None

    @abstractmethod
    def refused(self, refusal: str) -> None:
        """`refusal` reads `[ERROR_NAME] reason`."""

    def quote(self, text: str) -> str:
        return text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}..."

    @abstractmethod
    def _past(self, tidy: bool) -> dict[str, Any]: ...


class CurrentMemory(Memory):
    def __init__(self) -> None:
        super().__init__()
        self._calls: deque[Call] = deque(maxlen=_REMEMBERED_MOVES)

    def accepted(self, call: Call) -> None:
        super().accepted(call)
        self._calls.append(call)

    def refused(self, refusal: str) -> None:
        self._refusal = f"BalatroError: {refusal}"

    def _past(self, tidy: bool) -> dict[str, Any]:
        calls = map(_with_reasoning, self._calls) if tidy else self._calls
        return {"history": [{"method": call.name, "params": call.arguments} for call in calls]}


class OldMemory(Memory):
    def __init__(self) -> None:
        super().__init__()
        # Each is a reply's text and its calls, which `templates` gives the shape of OpenAI's.
        self._responses: list[Any] = []
        self._tidy_responses: list[Any] = []

    def replied(self, reply: Reply, call: Call | None, defect: str) -> None:
        self._error = defect if call is None else None
        calls = [(each.id, each.name, each.arguments) for each in reply.tool_calls]
        self._responses.append((reply.text, calls))
        if call is not None:
            arguments = json.dumps(_with_reasoning(call).arguments)
            self._tidy_responses.append((reply.text, [(calls[0][0], call.name, arguments)]))

    def refused(self, refusal: str) -> None:
        match = _REFUSAL.fullmatch(refusal)
        name, reason = match.groups() if match else ("", refusal)
        self._refusal = f"Error executing tool call: {_OLD_CODES.get(name, 'E010')}: {reason}"

    def quote(self, text: str) -> str:
        return f"ChatCompletionMessage(content={super().quote(text)!r})"

    def _past(self, tidy: bool) -> dict[str, Any]:
        return {"responses": self._tidy_responses if tidy else self._responses}


def reasoning_of(call: Call) -> str:
    reasoning = call.arguments.get(REASONING)
    return reasoning if isinstance(reasoning, str) else ""


def _with_reasoning(call: Call) -> Call:
    return Call(call.name, {**call.arguments, REASONING: reasoning_of(call)})
