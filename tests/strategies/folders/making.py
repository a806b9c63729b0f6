"""Small strategy folders, and a way to play them by hand."""

import json
from pathlib import Path

from longplay import Reply, Step, ToolCall, Turn
from longplay.core.registry import STRATEGIES
from longplay.games.balatro.game import Balatro

HAND, SHOP, BLIND, PACK = "SELECTING_HAND", "SHOP", "BLIND_SELECT", "SMODS_BOOSTER_OPENED"


def tool(name, *parameters, actions=()):
    properties = {key: {} for key in (*parameters, "reasoning")}
    properties |= {"action": {"enum": list(actions)}} if actions else {}
    schema = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "description": "", "parameters": schema}}


CURRENT_TOOLS = {
    HAND: [tool("play", "cards"), tool("discard", "cards")],
    SHOP: [tool("buy", "card", "voucher", "pack"), tool("next_round")],
}
_ANYWHERE = [
    tool("rearrange_jokers", "jokers"),
    tool("sell_joker", "index"),
    tool("sell_consumable", "index"),
    tool("use_consumable", "index", "cards"),
]
OLD_TOOLS = {
    HAND: [
        tool("play_hand_or_discard", "cards", actions=["play_hand", "discard"]),
        tool("rearrange_hand", "cards"),
        *_ANYWHERE,
    ],
    SHOP: [
        tool("shop", "index", actions=["next_round", "reroll", "buy_card", "redeem_voucher"]),
        *_ANYWHERE,
    ],
}
MESSAGES = "{{ last_error_call_msg }}|{{ last_failed_call_msg }}"


def folder(path, tools=CURRENT_TOOLS, strategy="Win.", state="{{ G.state }}", memory=MESSAGES):
    files = {
        "STRATEGY.md.jinja": strategy,
        "GAMESTATE.md.jinja": state,
        "MEMORY.md.jinja": memory,
        "TOOLS.json": json.dumps(tools, indent=2),
        "manifest.json": json.dumps({"name": "Mine", "author": "Zoë", "version": "1.2"}),
    }
    Path(path).mkdir(parents=True)
    for name, text in files.items():
        Path(path, name).write_text(text, encoding="utf-8")
    return Path(path)


def checked(reference):
    """The strategy, after all that is done before play."""
    cls = STRATEGIES.find(str(reference)).cls
    options = cls.options_under("standard", {})
    strategy = cls(options, cls.own_prompts())
    strategy.begin(Balatro, "RED/WHITE", "AAAAAAA", cls.materials(options, Balatro))
    return strategy


def call(name, arguments="{}"):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return Reply("", tool_calls=(ToolCall(name, text, "id"),))


def decide(strategy, turn, answer):
    """The decision and the request, if one was made. `answer` is a reply, or an action."""
    requests = []

    async def ask(request):
        requests.append(request)
        if isinstance(answer, Reply):
            return answer
        return Reply("", tool_calls=request.answer_for(answer).tool_calls)

    try:
        strategy.act(turn, ask).send(None)
    except StopIteration as done:
        return done.value, next(iter(requests), None)
    raise AssertionError("the strategy waited for something")


class Table:
    def __init__(self, reference, protocol="classic", seed="AAAAAAA", **options):
        options = Balatro.options_under(protocol, {"tries": 99, **options})
        self.game = Balatro("RED/WHITE", options, Balatro.own_prompts())
        self.strategy = checked(reference)
        self.step, self.number = Step(self.game.reset(seed)), 0

    def move(self, answer):
        self.number += 1
        turn = Turn.of(self.game, self.number, "", self.step, None)
        self.decision, self.request = decide(self.strategy, turn, answer)
        self.step = self.game.step(self.decision.action)
        return self.step

    def play_until(self, state):
        while self.game.state["state"] != state:
            assert self.move(self.game.expert_action()).valid

    def texts(self):
        """What the next request would say. It costs an unusable reply."""
        self.move(Reply("?"))
        return self.request.messages[0].content
