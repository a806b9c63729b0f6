"""Paths as a user writes them."""

import os
from pathlib import Path


def user_path(given: str | os.PathLike[str]) -> Path:
    """`~` is the home folder. As in a shell, `~runs` stays as it is if there is no such user."""
    return Path(os.path.expanduser(given))  # noqa: PTH111
