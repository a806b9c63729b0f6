from longplay.core.messages import Request
from longplay.core.prompts import Prompts
from longplay.core.protocols import CLASSIC
from longplay.core.strategy import Ask, Decision, Strategy, Turn
from longplay.strategies.history import CLASSIC_HISTORY, History, HistoryOptions
from longplay.strategies.reading import Reading, read_action


class NaiveOptions(HistoryOptions, frozen=True):
    reading: Reading = "forgiving"


class Naive(Strategy):
    """Shows the recent history and asks for one action, with no other text."""

    name = "naive"
    author = "Longplay"
    Options = NaiveOptions
    protocols = {CLASSIC: {**CLASSIC_HISTORY, "reading": "letters"}}
    options: NaiveOptions

    def __init__(self, options: NaiveOptions, prompts: Prompts) -> None:
        super().__init__(options, prompts)
        self.history = History(options, prompts)

    async def act(self, turn: Turn, ask: Ask) -> Decision:
        self.history.observe(turn)
        request = self.prompts.render("request", actions=turn.actions)
        reply = await ask(Request(self.history.messages(turn.instructions, request)))
        action = read_action(reply, turn.actions, self.options.reading)
        self.history.acted(action)
        return Decision(action)
