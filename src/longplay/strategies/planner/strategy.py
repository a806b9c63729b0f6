import re
from typing import Any

from longplay.core.messages import Reply, Request
from longplay.core.strategy import Decision, Turn
from longplay.strategies import reading
from longplay.strategies.one_call import InWords
from longplay.strategies.vocabulary import WRAPPING

KEEP = "unchanged"

_ACTION = re.compile("action:", re.IGNORECASE)
_PLAN = re.compile(r"(?<![^\W_])plan[*_]{0,3} ?:[*_]{0,3}", re.IGNORECASE)
_KEEPING = re.compile(rf"{KEEP}|no changes?|(?:the )?same(?: as before)?|", re.IGNORECASE)


class Planner(InWords):
    """Shows the model's own plan, and asks it to keep or replace that before it acts."""

    name = "planner"
    answer, mark = f"PLAN: {KEEP}\nACTION: {{}}", "ACTION:"
    _plan = ""

    def request(self, turn: Turn, **variables: Any) -> Request:
        return super().request(turn, plan=self._plan, keep=KEEP)

    def read_exactly(self, text: str) -> str:
        _, *after = _ACTION.split(text, 1)
        return "".join(after).strip()

    def read_forgivingly(self, reply: Reply, turn: Turn) -> str:
        action = reading.read_labelled(reply, turn)
        if action is not None:
            return action
        # What a plan mentions is for later.
        return "" if _PLAN.search(reply.text) else reading.read_unmarked(reply, turn)

    def decide(self, reply: Reply, turn: Turn) -> Decision:
        self._plan = _new_plan(reply) or self._plan
        return Decision(super().decide(reply, turn).action, self._plan)


def _new_plan(reply: Reply) -> str:
    """Empty if the reply keeps the plan, has none, or is cut off in the middle of it."""
    _, *after = _PLAN.split(reply.text, 1)
    plan, *actions = reading.split_at_labels("".join(after))
    is_whole = bool(actions) or reply.stop == "complete"
    return (
        plan.strip() if is_whole and not _KEEPING.fullmatch(plan.strip(f"{WRAPPING}\r\n")) else ""
    )
