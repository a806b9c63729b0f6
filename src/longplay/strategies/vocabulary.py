"""Recognising a game's actions in a model's words, without guessing."""

import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable

# What is kept of a reply that names no clear action. It is shown to the model as its turn.
MAX_UNCLEAR_CHARACTERS = 200
# Longer lines are prose, never a bare action. The limit keeps the patterns below linear.
MAX_LINE_CHARACTERS = 500

QUOTES = "\"'`\u2018\u2019\u201c\u201d"
WRAPPING = f" \t*_#>-[](){{}}<.!,;:{QUOTES}"
_LABEL = re.compile(r"\b(?:action|answer|command|move)[*_\"']{0,3}\s?[:=](.*)", re.IGNORECASE)
_QUOTED = re.compile(r"`([^`\n]{1,200})`|[\"\u201c]([^\"\u201c\u201d\n]{1,200})[\"\u201d]")
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|avoid|unable|without)\b|n['\u2019]t\b", re.I)
_DENIED_AFTER = re.compile(r"\W{0,3}(?:(?:is|does|will|would|did) ?)?(?:not|n['\u2019]t)\b", re.I)
_CLAUSE_BREAK = re.compile(r"[.,;:!?\n]|\b(?:so|but)\b", re.I)


class Vocabulary(ABC):
    """The actions of one kind of game."""

    # Whether every action is known, so that a part of one cannot pass for a whole one.
    is_listed = False

    @abstractmethod
    def named_by(self, text: str) -> str | None:
        """The action that `text` is, apart from letter case, quotes and punctuation."""

    @abstractmethod
    def in_prose(self, text: str) -> str | None:
        """The one action in a text that has no labelled one."""

    def read(self, text: str) -> str | None:
        if (action := self.named_by(text)) is not None:
            return action
        labelled = self._labelled(text)
        return only(labelled) if labelled else self.in_prose(text)

    def labelled_in(self, text: str) -> str | None:
        return only(self._labelled(text))

    def unclear(self, text: str) -> str:
        """What the game is given for a text with no clear action."""
        return text[:MAX_UNCLEAR_CHARACTERS]

    def first_statement(self, text: str) -> str:
        """As much of the start of `text` as one action can take."""
        return text.strip().partition("\n")[0].strip()

    def _labelled(self, text: str) -> set[str]:
        return self._named_by_any(m[1] for line in _lines(text) if (m := _LABEL.search(line)))

    def _named_by_any(self, texts: Iterable[str]) -> set[str]:
        return {action for text in texts if (action := self.named_by(text)) is not None}

    def _concluding_line(self, text: str) -> tuple[str | None, set[str]]:
        """A line that is an action settles it only as the last, and if no other line is another."""
        alone = self._named_by_any(_lines(text))
        is_last = self._named_by_any(text.rstrip("` \n").splitlines()[-1:])
        return only(alone) if is_last else None, alone


class FreeText(Vocabulary):
    """Any command is an action, so only its form can tell."""

    def named_by(self, text: str) -> str | None:
        if not _is_short_line(text):
            return None
        bare = text.strip(WRAPPING)
        return bare if bare and not _LABEL.search(text) and not _QUOTED.search(bare) else None

    def in_prose(self, text: str) -> str | None:
        return only(self._named_by_any(a or b for a, b in _QUOTED.findall(text)))


class Names(Vocabulary):
    """A fixed list of actions."""

    is_listed = True

    def __init__(self, actions: tuple[str, ...]) -> None:
        self._actions = frozenset(actions)
        self._by_form: dict[str, list[str]] = {}
        for action in actions:
            self._by_form.setdefault(_plain_form(action), []).append(action)
        # One-character actions would be found in any sentence. Longest first: "far north".
        words = sorted((form for form in self._by_form if len(form) > 1), key=len, reverse=True)
        pattern = "|".join(map(re.escape, words)) or "(?!)"
        self._mention = whole_words(pattern)

    def named_by(self, text: str) -> str | None:
        if not _is_short_line(text):
            return None
        bare = text.strip(WRAPPING)
        for form in (text.strip(), text.strip(f" {QUOTES}"), bare):
            if form in self._actions:
                return form
        return only(self._by_form.get(_plain_form(bare), ()))

    def in_prose(self, text: str) -> str | None:
        conclusion, found = self._concluding_line(text)
        if conclusion is not None:
            return conclusion
        form = "\n".join(map(_plain_form, text.splitlines()))
        for match in self._mention.finditer(form):
            found = found.union(self._by_form[match[0]])
            if len(found) > 1 or is_denied(form, *match.span()):
                return None
        return only(found)


names = functools.lru_cache(maxsize=64)(Names)


def whole_words(pattern: str) -> re.Pattern[str]:
    """An apostrophe between letters is part of a word; any other is a quote."""
    return re.compile(rf"(?<!\w)(?<!\w['\u2019])(?:{pattern})(?!['\u2019]?\w)")


def is_denied(text: str, start: int, end: int) -> bool:
    """Whether the words around `text[start:end]` say not to do it."""
    clause = _CLAUSE_BREAK.split(text[max(0, start - 80) : start])[-1]
    return bool(_DENIAL.search(clause) or _DENIED_AFTER.match(text, end))


def only(actions: Iterable[str]) -> str | None:
    distinct = set(actions)
    return distinct.pop() if len(distinct) == 1 else None


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if len(line) <= MAX_LINE_CHARACTERS]


def _is_short_line(text: str) -> bool:
    return "\n" not in text and len(text) <= MAX_LINE_CHARACTERS


def _plain_form(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").split())
