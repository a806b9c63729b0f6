"""Every game as a Gymnasium environment. Importing this registers `longplay/NAME-vVERSION`."""

import re

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f'{error}. Run: pip install "longplay[gym]"') from None

from longplay.core.registry import GAMES
from longplay.gym.environment import GameEnv

__all__ = ["GameEnv", "register"]


def register(game: str) -> str:
    """Registers a game, such as `path/to/file.py:Name`, and returns its id."""
    found = GAMES.find(game)
    name = re.sub(r"[^\w.-]", "_", f"{found.cls.name}-v{found.cls.version}")
    # With its whole path, so that it is found from any folder.
    reference = f"{found.source.path}:{found.source.name}" if found.source.path else found.cls.name
    env_id, kwargs = f"longplay/{name}", {"game": reference}
    if env_id not in gymnasium.registry or gymnasium.spec(env_id).kwargs != kwargs:
        gymnasium.register(env_id, "longplay.gym:GameEnv", kwargs=kwargs)
    return env_id


for _installed in GAMES.working(warn=True):
    register(_installed.name)
