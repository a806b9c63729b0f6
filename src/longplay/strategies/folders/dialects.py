"""BalatroLLM's two dialects: what their tools are called, and what their templates are given."""

import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from longplay.strategies.folders.memory import CurrentMemory, Memory, OldMemory
from longplay.strategies.folders.moves import Call
from longplay.strategies.folders.old_state import old_state
from longplay.strategies.folders.states import WAY_ON, State


class NoSuchMoveError(Exception):
    """A well-formed call that stands for no move. The message is for the model."""


class Dialect(ABC):
    # The tools that stand for a player's moves. No other is ever offered.
    tools: Collection[str]
    memory: type[Memory]

    @abstractmethod
    def move_of(self, call: Call) -> Call:
        """The game's method that a call of one of `tools` stands for."""

    @abstractmethod
    def calls_for(self, move: Call) -> Iterator[Call]:
        """The tool call that stands for a method of the game, if there is one."""

    @abstractmethod
    def shown(self, state: State) -> State:
        """The variable `G`."""

    def variables(self) -> dict[str, Any]:
        """What every template is given."""
        return {}


class _Current(Dialect):
    tools = (*WAY_ON.values(), "skip", "discard", "buy", "reroll", "sell", "use", "rearrange")
    memory = CurrentMemory

    def move_of(self, call: Call) -> Call:
        return call

    def calls_for(self, move: Call) -> Iterator[Call]:
        yield move

    def shown(self, state: State) -> State:
        return state


class _Equal(NamedTuple):
    tool: str
    # The value of its parameter `action`, if it has one.
    action: str | None
    method: str
    # Today's name for each of its other parameters.
    renamed: dict[str, str]


_EQUALS = (
    _Equal("skip_or_select_blind", "select", "select", {}),
    _Equal("skip_or_select_blind", "skip", "skip", {}),
    _Equal("play_hand_or_discard", "play_hand", "play", {"cards": "cards"}),
    _Equal("play_hand_or_discard", "discard", "discard", {"cards": "cards"}),
    _Equal("rearrange_hand", None, "rearrange", {"cards": "hand"}),
    _Equal("rearrange_jokers", None, "rearrange", {"jokers": "jokers"}),
    _Equal("rearrange_consumables", None, "rearrange", {"consumables": "consumables"}),
    _Equal("cash_out", None, "cash_out", {}),
    _Equal("shop", "next_round", "next_round", {}),
    _Equal("shop", "reroll", "reroll", {}),
    _Equal("shop", "buy_card", "buy", {"index": "card"}),
    _Equal("shop", "redeem_voucher", "buy", {"index": "voucher"}),
    _Equal("sell_joker", None, "sell", {"index": "joker"}),
    _Equal("sell_consumable", None, "sell", {"index": "consumable"}),
    _Equal("use_consumable", None, "use", {"index": "consumable", "cards": "cards"}),
)


class _Old(Dialect):
    tools = frozenset(equal.tool for equal in _EQUALS)
    memory = OldMemory

    def move_of(self, call: Call) -> Call:
        given = call.arguments
        equals = [equal for equal in _EQUALS if equal.tool == call.name]
        equal = next((each for each in equals if each.action in (None, given.get("action"))), None)
        if equal is None:
            actions = ", ".join(str(each.action) for each in equals)
            raise NoSuchMoveError(f"`action` must be one of: {actions}.")
        # The game would ask for it by a name that the model has never seen.
        if (first := next(iter(equal.renamed), None)) and given.get(first) is None:
            raise NoSuchMoveError(f"`{call.name}` needs the parameter `{first}`.")
        renamed = {new: given[old] for old, new in equal.renamed.items() if old in given}
        return Call(equal.method, renamed)

    def calls_for(self, move: Call) -> Iterator[Call]:
        for equal in _EQUALS:
            old_names = {new: old for old, new in equal.renamed.items()}
            if equal.method == move.name and move.arguments.keys() <= old_names.keys():
                action = {"action": equal.action} if equal.action else {}
                renamed = {old_names[key]: value for key, value in move.arguments.items()}
                yield Call(equal.tool, {**action, **renamed})

    def shown(self, state: State) -> State:
        return old_state(state)

    def variables(self) -> dict[str, Any]:
        return {"constants": _constants()}


@functools.cache
def _constants() -> Any:
    # The engine's own descriptions. A test keeps the two in step, and says how to write the file.
    return json.loads(Path(__file__).with_name("constants.json").read_bytes())


CURRENT, OLD = _Current(), _Old()
