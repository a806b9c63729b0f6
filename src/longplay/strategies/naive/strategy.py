from longplay.core.messages import Reply
from longplay.core.strategy import Turn
from longplay.strategies.one_call import CLASSIC_LETTERS, FilterOptions, InWords
from longplay.strategies.reading import read_action


class Naive(InWords):
    """Shows the recent history and asks for one action, with no other text."""

    name = "naive"
    Options = FilterOptions
    protocols = CLASSIC_LETTERS

    def read_exactly(self, text: str) -> str:
        return text

    def read_forgivingly(self, reply: Reply, turn: Turn) -> str:
        return read_action(reply, turn)
