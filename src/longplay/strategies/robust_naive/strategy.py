from longplay.core.messages import Reply
from longplay.core.strategy import Turn
from longplay.strategies import reading
from longplay.strategies.one_call import InWords


class RobustNaive(InWords):
    """Asks for one action between two tags, with no other text."""

    name = "robust_naive"
    answer = f"{reading.OPENING_TAG}{{}}{reading.CLOSING_TAG}"
    mark = reading.OPENING_TAG

    def read_exactly(self, text: str) -> str:
        action = reading.first_between_tags(text)
        return text if action is None else action

    def read_forgivingly(self, reply: Reply, turn: Turn) -> str:
        action = reading.read_tagged(reply, turn)
        return reading.read_action(reply, turn) if action is None else action
