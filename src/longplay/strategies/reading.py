"""Reading an action out of a reply. docs/strategies.md states the rules.

Each function gives the text to play. The game decides whether it is valid.
"""

import re
from collections.abc import Sequence

from longplay.core.messages import Reply
from longplay.core.strategy import Turn
from longplay.strategies.commands import Commands
from longplay.strategies.vocabulary import FreeText, Vocabulary, names

OPENING_TAG, CLOSING_TAG = "<|ACTION|>", "<|END|>"

# Without its label, a longer line after reasoning is prose rather than a free-text command.
_MAX_UNMARKED_WORDS = 8
# More marks than this are a model that is stuck in a loop.
_MAX_MARKS = 100

_NOT_A_LETTER = re.compile(r"[^A-Za-z\s:]")
_ACTION = r"action[*_]{0,3} ?:[*_]{0,3}"
_ACTION_OPENING_A_LINE = re.compile(rf"^[ \t*_#>`-]{{0,10}}(?:final )?{_ACTION}", re.I | re.M)
_ACTION_ANYWHERE = re.compile(rf"(?<![^\W_]){_ACTION}", re.I)
_OPENING_TAG = re.compile(r"<\|? ?action ?\|?>", re.I)
_CLOSING_TAG = re.compile(r"<\|? ?(?:/?end|/action) ?\|?>", re.I)
_FENCE = re.compile(r"```\w*")


def letters_only(text: str) -> str:
    return _NOT_A_LETTER.sub("", text)


def takes_arguments(turn: Turn) -> bool:
    return bool(turn.tools) and not turn.actions


def vocabulary_of(turn: Turn) -> Vocabulary:
    if takes_arguments(turn):
        return Commands(turn.tools)
    return names(tuple(turn.actions)) if turn.actions else FreeText()


def read_action(reply: Reply, turn: Turn) -> str:
    """The one action that a reply clearly gives, whatever case, quotes and chat are around it.

    It never guesses between two. If none is clear, it gives a text that is no listed action.
    """
    if reply.stop == "blocked":
        return ""
    text, vocabulary = reply.text.strip(), vocabulary_of(turn)
    if action := _clear_action(text, reply, vocabulary):
        return action
    return vocabulary.unclear(text) if reply.stop == "complete" or vocabulary.is_listed else ""


def read_unmarked(reply: Reply, turn: Turn) -> str:
    """For reasoning that lacks the mark that was asked for. It is never played as it stands."""
    text, vocabulary = reply.text.strip(), vocabulary_of(turn)
    if isinstance(vocabulary, FreeText) and len(text.split()) > _MAX_UNMARKED_WORDS:
        return (vocabulary.labelled_in(text) or "") if reply.stop == "complete" else ""
    return _clear_action(text, reply, vocabulary) or ""


def split_at_labels(text: str) -> list[str]:
    """What precedes the first `ACTION:`, and what follows each. Those that open a line prevail."""
    pieces = _ACTION_OPENING_A_LINE.split(text)
    return pieces if len(pieces) > 1 else _ACTION_ANYWHERE.split(text)


def read_labelled(reply: Reply, turn: Turn) -> str | None:
    """The action after `ACTION:`. None if there is no such label."""
    _, *marked = split_at_labels(reply.text)
    if not marked:
        return None
    return _conclusion(marked, vocabulary_of(turn)) if reply.stop == "complete" else ""


def read_tagged(reply: Reply, turn: Turn) -> str | None:
    """The action between the tags; failing those, after the label. None if there is neither."""
    _, *opened = _OPENING_TAG.split(reply.text)
    if not opened:
        return read_labelled(reply, turn)
    _, *after = _CLOSING_TAG.split(opened[-1], 1)
    if reply.stop != "complete" and (not after or after[0].strip()):
        return ""
    marked = [_CLOSING_TAG.split(text, 1)[0] for text in opened]
    return _conclusion(marked, vocabulary_of(turn), is_enclosed=True)


def first_between_tags(text: str) -> str | None:
    inside, closed, _ = text.partition(OPENING_TAG)[2].partition(CLOSING_TAG)
    return inside.strip() if closed else None


def _clear_action(text: str, reply: Reply, vocabulary: Vocabulary) -> str | None:
    # What a cut-off reply mentions on the way is not its conclusion.
    if reply.stop != "complete":
        return vocabulary.named_by(text) if vocabulary.is_listed else None
    return vocabulary.read(text)


def _conclusion(marked: Sequence[str], vocabulary: Vocabulary, is_enclosed: bool = False) -> str:
    """What the last mark gives, unless an earlier one gives another action."""
    if len(marked) > _MAX_MARKS:
        return ""
    *earlier, last = (
        text.strip() if is_enclosed else vocabulary.first_statement(_unfenced(text))
        for text in marked
    )
    action = vocabulary.read(last)
    if action is None:
        return vocabulary.unclear(last)
    return action if {vocabulary.read(text) for text in earlier} <= {action, None} else ""


def _unfenced(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if not _FENCE.fullmatch(line.strip()))
