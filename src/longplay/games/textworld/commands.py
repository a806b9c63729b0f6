"""Making a player's text safe for the interpreter. The game itself blocks `save` and its kind."""

import re

# The interpreter reads no more than this.
_MAX_CHARACTERS = 198
# Enough for any padding around a real command, and it bounds the work.
_MAX_READ = 10_000

REFUSAL = "That command is not allowed here."
ONLY_THE_FIRST = "(Only your first command was played. Give one command at a time.)"

_DEBUGGING = re.compile(r"(?<![a-z])tw-", re.IGNORECASE)
_SEPARATOR = re.compile(r'[.,]|(?<![^ "])then(?![^ ".,])', re.IGNORECASE)


def clean(text: str) -> str:
    """One line of printable ASCII.

    A newline would leave a command waiting for the next step, a backslash starts an escape that
    can hang the interpreter, a NUL crashes it, and it takes other bytes for special keys.
    """
    text = re.sub(r"\s", " ", text[:_MAX_READ])
    text = re.sub(r"[\\\x00-\x1f\x7f-\x9f]", "", text)
    return text.encode("ascii", "replace").decode().strip()[:_MAX_CHARACTERS]


def is_debugging(command: str) -> bool:
    return _DEBUGGING.search(command) is not None


def separate(line: str) -> list[str]:
    """The commands that the parser could find in a clean line."""
    return [command for part in _SEPARATOR.split(line) if (command := part.strip())]
