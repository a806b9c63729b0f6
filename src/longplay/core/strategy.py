"""The interface of a strategy."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

import msgspec

from longplay.core.game import Observation, Step
from longplay.core.messages import Picture, Reply, Request
from longplay.core.options import Count
from longplay.core.plugin import Configurable
from longplay.core.prompts import Prompts

Ask = Callable[[Request], Awaitable[Reply]]


class Turn(msgspec.Struct, frozen=True):
    """All that a strategy may know when it is its move."""

    number: int  # from 1
    instructions: str
    observation: Observation
    # Drawn only if the option `images` is above 0 and the game has pictures.
    picture: Picture | None
    # The names of the game's actions; empty if it takes free text.
    actions: Sequence[str]
    # What came of the previous action.
    previous: Step | None


class Decision(msgspec.Struct, frozen=True):
    # Passed to the game as it is. Empty if the reply held nothing to play.
    action: str
    reasoning: str = ""


class StrategyOptions(msgspec.Struct, frozen=True):
    """Subclass it to add options, each with its `standard` value as the default."""

    # How many of the latest observations come with their picture.
    images: Count = 0


class Strategy(Configurable):
    """How a model is asked and how its reply is read. Each episode gets a new instance.

    Given the same turns and replies it must make the same requests and decisions, because an
    episode is resumed by running it again on the recorded replies.
    """

    Options: ClassVar[type[StrategyOptions]] = StrategyOptions
    author: ClassVar[str] = ""
    tags: ClassVar[Sequence[str]] = ()

    def __init__(self, options: StrategyOptions, prompts: Prompts) -> None:
        self.options = options
        self.prompts = prompts

    @abstractmethod
    async def act(self, turn: Turn, ask: Ask) -> Decision:
        """Choose an action, calling `ask` any number of times. Every call is recorded."""
