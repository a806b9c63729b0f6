"""Recognising actions that take arguments, such as `play 0 1` and `play {"cards": [0, 1]}`."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from longplay.core.messages import Tool
from longplay.strategies.vocabulary import (
    MAX_UNCLEAR_CHARACTERS,
    QUOTES,
    WRAPPING,
    Vocabulary,
    is_denied,
    only,
    whole_words,
)

# Arguments may hold a paragraph of reasons. The limit keeps a search of a long reply linear.
_MAX_JSON_CHARACTERS = 20_000
_MAX_MENTIONS = 1000

_AROUND = f" \t\r\n*_>.!;(){QUOTES}"
_BEFORE_JSON = re.compile(r"[ \t*`]{0,4}[(:]?\s{0,8}(?=\{)")
# In prose, "play 2 kings" is no command: its arguments must be seen to end.
_END_OF_COMMAND = re.compile(
    rf"[ \t\r]{{0,8}}(?:$|[\n!?;*(){QUOTES}]|\.(?!\w))|,? (?:because|since|now)\b", re.IGNORECASE
)
_DECODER = json.JSONDecoder(strict=False)


class Commands(Vocabulary):
    """A command starts with the name of a tool on offer. Nothing else reaches the game."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = {tool.name.lower(): tool for tool in tools}
        pattern = "|".join(map(re.escape, sorted(self._tools, key=len, reverse=True)))
        self._name = whole_words(f"(?ai:{pattern})")

    def named_by(self, text: str) -> str | None:
        text = text.lstrip(f"{WRAPPING}\r\n")
        if not (match := self._name.match(text)):
            return None
        command, end = self._command_at(text, match)
        is_unclosed = "{" in command and not command.endswith("}")
        return None if is_unclosed or text[end:].strip(f"{_AROUND}}}") else command

    def in_prose(self, text: str) -> str | None:
        conclusion, found = self._concluding_line(text)
        if conclusion is not None:
            return conclusion
        for count, (command, tool, start, end) in enumerate(self._mentions(text)):
            if count > _MAX_MENTIONS:
                return None
            is_bare = command == tool.name
            if is_bare and _parameters(tool):
                continue  # "a good hand to play"
            is_whole = is_bare or command.endswith("}") or _END_OF_COMMAND.match(text, end)
            if not is_whole or is_denied(text, start, end):
                return None
            found.add(command)
        return only(found)

    def unclear(self, text: str) -> str:
        """One line that tries to use one tool, so that the game can say what is wrong with it."""
        text = text.strip(_AROUND)
        is_one_line = "\n" not in text and len(text) <= MAX_UNCLEAR_CHARACTERS
        is_one_try = is_one_line and self._name.match(text) and len(self._name.findall(text)) == 1
        return text if is_one_try else ""

    def first_statement(self, text: str) -> str:
        text = text.strip()
        match = self._name.match(text, len(text) - len(text.lstrip(WRAPPING)))
        end = self._command_at(text, match)[1] if match else 0
        return text[:end] + text[end:].partition("\n")[0]

    def _mentions(self, text: str) -> Iterator[tuple[str, Tool, int, int]]:
        end = 0
        while match := self._name.search(text, end):
            command, end = self._command_at(text, match)
            yield command, self._tools[match[0].lower()], match.start(), end

    def _command_at(self, text: str, name: re.Match[str]) -> tuple[str, int]:
        """The longest command that starts with this name, and where it ends."""
        tool = self._tools[name[0].lower()]
        if gap := _BEFORE_JSON.match(text, name.end()):
            rest = text[gap.end() : gap.end() + _MAX_JSON_CHARACTERS]
            try:
                value, length = _DECODER.raw_decode(rest)
                written = json.dumps(value) if "\n" in rest[:length] else rest[:length]
            except (ValueError, RecursionError):
                # Left for the game to refuse, with its reason.
                written = rest.partition("\n")[0][:MAX_UNCLEAR_CHARACTERS]
                length = len(written)
            return f"{tool.name} {written}", gap.end() + length
        short = _short_arguments(tool).match(text, name.end())
        return (tool.name + short[0], short.end()) if short else (tool.name, name.end())


def _parameters(tool: Tool) -> Mapping[str, object]:
    properties = tool.parameters.get("properties")
    return properties if isinstance(properties, Mapping) else {}


def _short_arguments(tool: Tool) -> re.Pattern[str]:
    """Numbers, and the words of the tool's schema: its parameters and their listed values."""
    words = ["true", "false"]
    for name, schema in _parameters(tool).items():
        words += [name, *map(str, schema.get("enum", ()) if isinstance(schema, Mapping) else ())]
    argument = "|".join([r"-?\d{1,20}", *map(re.escape, words)])
    return re.compile(rf"(?:[ \t,=\[]{{1,4}}(?:{argument})\b\]?){{1,100}}", re.IGNORECASE)
