"""Some games have native code, which not every platform can install."""

import pytest

from longplay.core.plugin import install_command
from longplay.core.registry import GAMES


def needs(game):
    if command := install_command(GAMES.find(game).cls):
        pytest.skip(f"needs: {command}")
