from longplay.core.registry import GAMES
from tests.games.installed import needs


def pytest_collect_file(file_path):
    """A folder that is named for a game is skipped, before its imports can fail, without it."""
    if (folder := file_path.parent.name) in GAMES.names():
        needs(folder)
