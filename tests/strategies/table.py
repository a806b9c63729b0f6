"""A tiny game whose actions take arguments, and one that takes any text."""

import json

from longplay import Game, Observation, Step, Tool


def tool(name, **properties):
    return Tool(name, f"Does {name}.", {"type": "object", "properties": properties})


CARDS = {"type": "array", "items": {"type": "integer"}}
AT_TABLE = (tool("play", cards=CARDS), tool("discard", cards=CARDS))
IN_SHOP = (tool("buy", card={"type": "integer"}), tool("next_round"))


class Table(Game):
    """Play a hand and leave the shop, twice. `set` is a cheat that is never on offer."""

    name = "table"
    tasks = expert_tasks = ("near",)
    max_steps = 8
    episodes = 1
    instructions = "Win two rounds."

    def start(self, seed):
        return self.observe()

    def observe(self):
        return Observation(f"stage {self.progress * 4:g}")

    def tools(self):
        return IN_SHOP if self.progress * 4 % 2 else AT_TABLE

    def play(self, action):
        name, _, arguments = action.partition(" ")
        if name not in ("set", *(tool.name for tool in self.tools())):
            return Step(self.observe(), valid=False, refusal="Use a command on offer.")
        try:
            json.loads(arguments) if "{" in arguments else list(map(int, arguments.split()))
        except ValueError:
            return Step(self.observe(), valid=False, refusal="Give numbers or JSON.")
        self.progress = 1 if name == "set" else self.progress + (name in ("play", "next_round")) / 4
        return Step(self.observe(), ending="won" if self.progress == 1 else None)

    def legal_actions(self):
        at_table = ['play {"cards": [0, 1]}', 'discard {"cards":[2]}']
        return at_table if self.tools() is AT_TABLE else ["next_round", 'buy {"card": 0}']

    def expert_action(self):
        return self.legal_actions()[0]


class Parser(Game):
    name = "parser"
    tasks = ("near",)
    episodes = 1
    instructions = "Type something."

    def start(self, seed):
        return Observation("A room.")

    def play(self, action):
        return Step(Observation("Nothing happens."))
