"""Draws the positions of an episode that has no screenshots, by replaying its actions."""

import contextlib
import itertools
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

from longplay.core.errors import InputError
from longplay.core.game import Game
from longplay.records.json_files import DamagedError, DivergedError
from longplay.records.results import Run
from longplay.runner.replay import frame_of, positions
from longplay.runner.revival import Plugins, UnavailableError, game_of

# Going back means replaying from the start, so this many are drawn on the way to the one asked for.
_LOOK_BACK = 8
_MOST_REPLAYS = 4
_MOST_PICTURES = 512


class NoPictureError(Exception):
    """The message says why, to the page's reader."""


def why_not_drawn(run: Run, plugins: Plugins) -> str | None:
    """As far as can be told without playing."""
    if run.imported is not None:
        return "Another tool played this episode, so it cannot be drawn by replay."
    try:
        cls = plugins.game(run.config).cls
    except UnavailableError as error:
        return f"It cannot be drawn by replay: {error}."
    return f"{cls.name} has no pictures." if cls.render is Game.render else None


def replay(run: Run, plugins: Plugins) -> Generator[Game, None, None]:
    """The game in each of its positions, from the opening to the last."""
    if reason := why_not_drawn(run, plugins):
        raise NoPictureError(reason)
    with _explained():
        game = game_of(run.folder, run.config, plugins)
    with game:
        if game.waits:
            raise NoPictureError("It was played in another program, which is not started again.")
        has_begun = False
        with _explained():
            for _ in positions(game, run.config.seed, run.folder):
                has_begun = True
                yield game
            if not has_begun:
                game.reset(run.config.seed)
        yield game


def drawn(game: Game) -> bytes:
    with _explained():
        frame = frame_of(game)
    if frame is None:
        raise NoPictureError(f"{game.name} has no picture of this position.")
    return frame.png


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (InputError, DamagedError, DivergedError, UnavailableError) as error:
        raise NoPictureError(f"It cannot be drawn by replay: {error}") from None
    except Exception as error:  # a game's bug must cost only its pictures
        raise NoPictureError(f"The game failed in replay: {error!r}") from None


class Painter:
    """Keeps a few replays paused where they were last needed, so that stepping on is cheap."""

    def __init__(self, plugins: Plugins) -> None:
        self._plugins = plugins
        # One thread does all of it, as games need not be safe to share between threads.
        self._thread = ThreadPoolExecutor(1, "painter")
        self._paused: dict[str, tuple[int, Generator[Game, None, None]]] = {}
        self._pictures: dict[tuple[str, int], bytes] = {}

    def picture(self, key: str, run: Run, position: int) -> bytes:
        known = self._pictures.get((key, position))
        return known or self._thread.submit(self._draw, key, run, position).result()

    def close(self) -> None:
        for _, games in list(self._paused.values()):
            self._thread.submit(games.close)
        self._thread.shutdown(wait=False)

    def _draw(self, key: str, run: Run, position: int) -> bytes:
        if known := self._pictures.get((key, position)):
            return known
        if paused := self._paused.pop(key, None):
            if paused[0] <= position and (png := self._advance(key, *paused, position)):
                return png
            # It is past the position, or came to the end of a record that has grown since.
            paused[1].close()
        if png := self._advance(key, 0, replay(run, self._plugins), position):
            return png
        raise NoPictureError("The episode has no such step.")

    def _advance(
        self, key: str, start: int, games: Generator[Game, None, None], position: int
    ) -> bytes | None:
        for number, game in zip(range(start, position + 1), games, strict=False):
            if number >= position - _LOOK_BACK and (key, number) not in self._pictures:
                self._pictures[key, number] = drawn(game)
        png = self._pictures.get((key, position))
        self._paused[key] = position + 1, games
        if len(self._paused) > _MOST_REPLAYS:
            self._paused.pop(next(iter(self._paused)))[1].close()
        excess = max(0, len(self._pictures) - _MOST_PICTURES)
        for old in list(itertools.islice(self._pictures, excess)):
            del self._pictures[old]
        return png
