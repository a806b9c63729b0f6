from longplay import api
from longplay.cli import exits


def report(*paths: str, json: bool = False) -> int:
    """Print the leaderboard of stored results.

    Args:
        paths: Folders to read, at any depth. Default: runs.
        json: Print JSON instead of tables.
    """
    results = api.report(*paths)
    exits.show(results, json)
    return exits.UNFINISHED if results.unfinished or results.problems else exits.DONE
