"""A story file running in Jericho, and the reading of what it prints."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

Result = Literal["won", "lost"]

# Jericho drops what a command prints beyond this, perhaps with the score or the ending.
_MAX_OUTPUT = 8191
_ENDINGS: Mapping[str, Result] = {"*** The End ***": "won", "*** You lost! ***": "lost"}
# Greedy, as in TextWorld's own reader: of chained commands, only the first one's reply is left.
_TAGS = {
    tag: re.compile(rf"<{tag}>\n(.*)</{tag}>", re.DOTALL)
    for tag in ("description", "score", "moves")
}


class Item(NamedTuple):
    # A room, a container or a supporter; None if it is carried.
    place: str | None
    cooking: str
    cutting: str


class Position(NamedTuple):
    """The true state of everything that can change."""

    room: str
    # Each door and container: "open", "closed" or "locked".
    lids: Mapping[str, str]
    # Each portable thing that is in play.
    items: Mapping[str, Item]


class Interpreter:
    """Each has a private copy of the native library, which is unloaded with the last reference."""

    def __init__(self, story: Path, *, describe: bool) -> None:
        """With `describe`, the game looks around after every turn to fill in `description`."""
        import jericho

        warnings.filterwarnings("ignore", category=jericho.UnsupportedGameWarning)
        self._machine = jericho.FrotzEnv(str(story), seed=1)
        self.opening: str = self._machine.reset()[0]
        self.description = ""
        self.score = 0
        self.result: Result | None = None
        if describe:
            self.send("tw-extra-infos description")
        self.send("tw-extra-infos score")

    def send(self, command: str) -> str:
        """Play a clean command, and return the reply with the prompt that follows it."""
        self._position: Position | None = None
        output: str = self._machine.step(command)[0]
        reply = output
        tagged = {}
        for tag, pattern in _TAGS.items():
            if match := pattern.search(reply):
                tagged[tag] = match[1].strip()
                reply = reply[: match.start()] + reply[match.end() :]
        if "description" in tagged:
            self.description = tagged["description"].rpartition("<description>\n")[2]
        if len(output) >= _MAX_OUTPUT:
            [(_, score, result)] = self._ask("tw-tally")
            self.score = int(score)
            self.result = next((known for known in _ENDINGS.values() if known == result), None)
        else:
            if "score" in tagged:
                self.score = int(tagged["score"].rpartition("\n")[2])
            self.result = next((_ENDINGS[text] for text in _ENDINGS if text in output), None)
        return reply

    def position(self) -> Position:
        """Only while the game goes on."""
        if self._position is None:
            (_, room), *rows = self._ask("tw-world")
            lids = {row[1]: row[2] for row in rows if row[0] == "lid"}
            items = {row[1]: Item(row[2] or None, *row[3:]) for row in rows if row[0] == "item"}
            self._position = Position(room, dict(sorted(lids.items())), dict(sorted(items.items())))
        return self._position

    def _ask(self, question: str) -> list[list[str]]:
        """The answer to one of the questions in `additions.ni`, which leaves no trace."""
        before = self._machine.get_state()
        answer: str = self._machine.step(question)[0]
        self._machine.set_state(before)
        return [line.strip().split("|") for line in answer.splitlines() if "|" in line]
