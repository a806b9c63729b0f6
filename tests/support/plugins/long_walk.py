from tests.support.plugins.games import Walk


class LongWalk(Walk):
    """Long enough for more than one chunk of the dashboard's steps."""

    name = "walk"
    max_steps = 60
