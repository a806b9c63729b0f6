"""Making a player's text safe for the interpreter. The game itself blocks `save` and its kind."""

import re

# The interpreter reads no more than this.
_MAX_CHARACTERS = 198
# The game's own buffer is shorter. More runs over into the buffers of `oops` and `again`.
_MAX_COMMAND_CHARACTERS = 118
# The parser can spend a good part of a second on each entry of "drop all and two and ...".
_MAX_COMMAND_WORDS = 14
# Enough for any padding around a real command, and it bounds the work.
_MAX_READ = 10_000

REFUSAL = "That command is not allowed here."
ONLY_THE_FIRST = "(Only your first command was played. Give one command at a time.)"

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
    return "tw-" in command.lower()


def separate(line: str) -> list[str]:
    """The commands that the parser could find in a clean line."""
    parts = (" ".join(part.split()[:_MAX_COMMAND_WORDS]) for part in _SEPARATOR.split(line))
    return [part[:_MAX_COMMAND_CHARACTERS] for part in parts if part]
