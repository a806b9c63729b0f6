"""The window of recent observations and actions that a model is shown."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from longplay.core.game import Observation
from longplay.core.messages import Message, Picture
from longplay.core.options import Count, Positive
from longplay.core.prompts import Prompts
from longplay.core.strategy import StrategyOptions, Turn


class HistoryOptions(StrategyOptions, frozen=True):
    # The fewest observations shown as text, the current one included.
    history: Count = 16
    # How many old ones leave at a time, up to half of `history`. Between drops every request
    # begins as the one before did, so a provider's prompt cache can serve it.
    history_drop: Positive = 8
    # Tell the model when its action was invalid.
    feedback: bool = True
    # What stands in the history for an empty reply; "" leaves that turn out.
    empty_reply: str = "(no reply)"
    # Merge neighbouring messages of one role, which some chat templates insist on.
    alternate_roles: bool = True


CLASSIC_HISTORY = {"history_drop": 1, "empty_reply": "", "alternate_roles": False}


@dataclass
class _Seen:
    number: int
    observation: Observation
    picture: Picture | None
    feedback: str
    # Its message as a past observation, by whether it has its text and its picture.
    messages: dict[tuple[bool, bool], Message] = field(default_factory=dict)


class History:
    """Needs the prompts `observation` and `feedback`."""

    def __init__(self, options: HistoryOptions, prompts: Prompts) -> None:
        self._options = options
        self._prompts = prompts
        self._events: deque[_Seen | Message] = deque()
        self._first_with_text = self._first_with_picture = 1

    def observe(self, turn: Turn) -> None:
        options, previous = self._options, turn.previous
        feedback = ""
        if options.feedback and previous is not None and not previous.valid:
            feedback = self._prompts.render(
                "feedback", fallback=previous.fallback, refusal=previous.refusal
            )
        self._events.append(_Seen(turn.number, turn.observation, turn.picture, feedback))

        drop = max(1, min(options.history_drop, options.history // 2))
        self._first_with_text = max(0, turn.number - options.history) // drop * drop + 1
        self._first_with_picture = max(0, turn.number - options.images) + 1
        first = min(self._first_with_text, self._first_with_picture, turn.number)
        # Each observation comes with the action that led to it, so a full window opens with one.
        while len(self._events) > 2 * (turn.number - first + 1):
            self._events.popleft()

    def acted(self, action: str) -> None:
        """Keep what the model said, even if the game then plays its fallback."""
        if text := action if action.strip() else self._options.empty_reply:
            self._events.append(Message("assistant", text))

    def messages(self, instructions: str, request: str) -> list[Message]:
        """The instructions, the window, and `request` after the current observation."""
        *past, current = self._events
        assert isinstance(current, _Seen), "observe() comes first"
        messages = [
            Message("user", instructions),
            *(event if isinstance(event, Message) else self._past(event) for event in past),
            self._message(current, request),
        ]
        return _merged(messages) if self._options.alternate_roles else messages

    def _shows(self, seen: _Seen) -> tuple[bool, bool]:
        has_picture = seen.picture is not None and seen.number >= self._first_with_picture
        return seen.number >= self._first_with_text, has_picture

    def _past(self, seen: _Seen) -> Message:
        shows = self._shows(seen)
        if shows not in seen.messages:
            seen.messages[shows] = self._message(seen, None)
        return seen.messages[shows]

    def _message(self, seen: _Seen, request: str | None) -> Message:
        has_text, has_picture = self._shows(seen)
        current = request is not None
        text = self._prompts.render(
            "observation",
            current=current,
            text=seen.observation.text if has_text else "",
            status=seen.observation.status if has_text and current else "",
            has_picture=has_picture,
            feedback=seen.feedback if has_text else "",
        )
        if request:
            text = f"{text}\n\n{request}"
        return Message("user", (text, seen.picture) if seen.picture and has_picture else text)


def _merged(messages: Iterable[Message]) -> list[Message]:
    merged: list[Message] = []
    for message in messages:
        if merged and merged[-1].role == message.role:
            merged[-1] = Message(message.role, _joined(merged[-1].parts + message.parts))
        else:
            merged.append(message)
    return merged


def _joined(parts: tuple[str | Picture, ...]) -> str | tuple[str | Picture, ...]:
    joined: list[str | Picture] = []
    for part in parts:
        if isinstance(part, str) and joined and isinstance(joined[-1], str):
            joined[-1] += f"\n\n{part}"
        else:
            joined.append(part)
    return joined[0] if len(joined) == 1 and isinstance(joined[0], str) else tuple(joined)
