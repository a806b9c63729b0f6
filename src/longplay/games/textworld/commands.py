"""Making a player's text safe for the interpreter. The game itself blocks `save` and its kind."""

import re

# The interpreter reads no more than this.
_MAX_CHARACTERS = 198
# The game's own buffer is shorter. More runs over into the buffers of `oops` and `again`.
_MAX_COMMAND_CHARACTERS = 118
# Enough for any padding around a real command, and it bounds the work.
_MAX_READ = 10_000

REFUSAL = "That command is not allowed here."
ONLY_THE_FIRST = "(Only your first command was played. Give one command at a time.)"

# A list entry that is only a quantity, as in "drop all and two and ...". The parser weighs each
# against everything in sight, and a dozen take it seconds.
_BARE_QUANTITY = re.compile(
    r"\b(?:all|both|each|every\w*|\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven"
    r"|twelve|\w+teen|twenty[\w-]*|thirty) *(?:,|\b(?:and|but|except)\b)",
    re.IGNORECASE,
)
_MOST_BARE_QUANTITIES = 3
_SEPARATOR = re.compile(r'[.,]|(?<![^ "])then(?![^ ".,])', re.IGNORECASE)


def clean(text: str) -> str:
    """One line of printable ASCII.

    A newline would leave a command waiting for the next step, a backslash starts an escape that
    can hang the interpreter, a NUL crashes it, and it takes other bytes for special keys.
    """
    text = re.sub(r"\s", " ", text[:_MAX_READ])
    text = re.sub(r"[\\\x00-\x1f\x7f-\x9f]", "", text)
    return text.encode("ascii", "replace").decode().strip()[:_MAX_CHARACTERS]


def is_refused(command: str) -> bool:
    """TextWorld's debugging commands, and lists that would stall the parser."""
    return "tw-" in command.lower() or len(_BARE_QUANTITY.findall(command)) > _MOST_BARE_QUANTITIES


def separate(line: str) -> list[str]:
    """The commands that the parser could find in a clean line."""
    parts = (part.strip() for part in _SEPARATOR.split(line))
    return [part[:_MAX_COMMAND_CHARACTERS] for part in parts if part]
