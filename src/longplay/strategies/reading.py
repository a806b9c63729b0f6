"""The two ways of reading an action out of a reply. docs/protocols.md states the rules."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from longplay.core.messages import Reply

Reading = Literal["letters", "forgiving"]

# What is kept of a reply that names no clear action. It is shown to the model as its turn.
_MAX_UNCLEAR_CHARACTERS = 200
# Longer lines are prose, never a bare action. The limit keeps the patterns below linear.
_MAX_LINE_CHARACTERS = 500

_QUOTES = "\"'`\u2018\u2019\u201c\u201d"
_WRAPPING = f" \t*_#>-[](){{}}<.!,;:{_QUOTES}"
_NOT_A_LETTER = re.compile(r"[^A-Za-z\s:]")
_LABEL = re.compile(r"\b(?:action|answer|command|move)[*_\"']{0,3}\s?[:=](.*)", re.IGNORECASE)
_QUOTED = re.compile(r"`([^`\n]{1,200})`|[\"\u201c]([^\"\u201c\u201d\n]{1,200})[\"\u201d]")
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|avoid|unable|without)\b|n['\u2019]t\b")
_DENIED_AFTER = re.compile(r"\W{0,3}(?:(?:is|does|will|would|did) ?)?(?:not|n['\u2019]t)\b")
_CLAUSE_BREAK = re.compile(r"[.,;:!?\n]|\b(?:so|but)\b")


def read_action(reply: Reply, actions: Sequence[str], reading: Reading) -> str:
    """The text to give the game. The game, not this function, decides whether it is valid."""
    if reply.stop == "blocked":
        return ""
    text = reply.text.strip()
    if reading == "letters":
        return _NOT_A_LETTER.sub("", text)
    if text in actions:
        return text
    vocabulary = _vocabulary(tuple(actions))
    action = vocabulary.named_by(text)
    # What a cut-off reply mentions on the way is not its conclusion.
    if action is None and reply.stop == "complete":
        action = vocabulary.clearly_in(text)
    return text[:_MAX_UNCLEAR_CHARACTERS] if action is None else action


class _Vocabulary:
    """A game's action names. With none, any command is an action and only its form can tell."""

    def __init__(self, actions: tuple[str, ...]) -> None:
        self._actions = frozenset(actions)
        self._by_form: dict[str, list[str]] = {}
        for action in actions:
            self._by_form.setdefault(_plain_form(action), []).append(action)
        # One-character actions would be found in any sentence. Longest first: "far north".
        words = sorted((form for form in self._by_form if len(form) > 1), key=len, reverse=True)
        pattern = "|".join(map(re.escape, words)) or "(?!)"
        self._mention = re.compile(rf"(?<![\w'\u2019])(?:{pattern})(?![\w]|['\u2019]\w)")

    def named_by(self, text: str) -> str | None:
        """The action that `text` is, apart from letter case, quotes and punctuation."""
        if "\n" in text or len(text) > _MAX_LINE_CHARACTERS:
            return None
        bare = text.strip(_WRAPPING)
        if not self._actions:
            return bare if bare and not _LABEL.search(text) and not _QUOTED.search(bare) else None
        for form in (text.strip(), text.strip(f" {_QUOTES}"), bare):
            if form in self._actions:
                return form
        return _only(self._by_form.get(_plain_form(bare), ()))

    def clearly_in(self, text: str) -> str | None:
        lines = [line for line in text.splitlines() if len(line) <= _MAX_LINE_CHARACTERS]
        labelled = (match[1] for line in lines if (match := _LABEL.search(line)))
        if found := self._named_by_any(labelled):
            return _only(found)
        if not self._actions:
            return _only(self._named_by_any(a or b for a, b in _QUOTED.findall(text)))
        alone = self._named_by_any(lines)
        # A line that is an action settles it only as the reply's conclusion.
        if len(alone) == 1 and self._named_by_any(text.rstrip("` \n").splitlines()[-1:]):
            return _only(alone)
        return self._only_mention(text, alone)

    def _named_by_any(self, texts: Iterable[str]) -> set[str]:
        return {action for text in texts if (action := self.named_by(text)) is not None}

    def _only_mention(self, text: str, found: set[str]) -> str | None:
        form = "\n".join(map(_plain_form, text.splitlines()))
        for match in self._mention.finditer(form):
            clause = _CLAUSE_BREAK.split(form[max(0, match.start() - 80) : match.start()])[-1]
            if _DENIAL.search(clause) or _DENIED_AFTER.match(form, match.end()):
                return None
            found = found.union(self._by_form[match[0]])
            if len(found) > 1:
                return None
        return _only(found)


_vocabulary = functools.lru_cache(maxsize=64)(_Vocabulary)


def _plain_form(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").split())


def _only(actions: Iterable[str]) -> str | None:
    distinct = set(actions)
    return distinct.pop() if len(distinct) == 1 else None
