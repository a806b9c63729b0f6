from longplay.core.messages import Reply
from longplay.core.protocols import CLASSIC
from longplay.core.strategy import Decision, Turn
from longplay.strategies import reading
from longplay.strategies.one_call import CLASSIC_EXACT, InWords, OneCallOptions


class RobustCotOptions(OneCallOptions, frozen=True):
    # What the exact reading plays for a reply without the tags.
    without_tags: str = ""


class RobustCot(InWords):
    """Asks for reasoning and then one action between two tags. It shows no earlier reasoning."""

    name = "robust_cot"
    Options = RobustCotOptions
    protocols = {CLASSIC: {**CLASSIC_EXACT[CLASSIC], "without_tags": "No action was found."}}
    options: RobustCotOptions
    answer = f"{reading.OPENING_TAG}{{}}{reading.CLOSING_TAG}"
    mark = reading.OPENING_TAG

    def read_exactly(self, text: str) -> str:
        action = reading.first_between_tags(text)
        return self.options.without_tags if action is None else action

    def read_forgivingly(self, reply: Reply, turn: Turn) -> str:
        action = reading.read_tagged(reply, turn)
        return reading.read_unmarked(reply, turn) if action is None else action

    def decide(self, reply: Reply, turn: Turn) -> Decision:
        return Decision(super().decide(reply, turn).action, reply.text.strip())
