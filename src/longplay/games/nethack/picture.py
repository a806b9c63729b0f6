"""The map in NetHack's own tiles."""

import functools

import numpy as np
from nle import nethack
from numpy.typing import NDArray
from PIL import Image

from longplay.games.nethack.screen import MAP_HEIGHT, MAP_WIDTH, Screen

_TILE = 16
_TILE_OF_GLYPH = np.array(nethack.glyph2tile)


def draw(screen: Screen) -> Image.Image:
    """Drawn from the screen alone, so that it cannot touch the game, and works after its end."""
    squares = _tiles()[_TILE_OF_GLYPH[screen.glyphs].reshape(MAP_HEIGHT, MAP_WIDTH)]
    pixels = squares.swapaxes(1, 2).tobytes()
    return Image.frombytes("RGB", (MAP_WIDTH * _TILE, MAP_HEIGHT * _TILE), pixels)


@functools.cache
def _tiles() -> NDArray[np.uint8]:
    """Each tile's rows of pixels. Only an engine can read the files, so one is borrowed."""
    count = int(_TILE_OF_GLYPH.max()) + 1
    column = np.zeros((count * _TILE, _TILE, 3), np.uint8)
    engine = nethack.Nethack(observation_keys=(), ttyrec=None)
    try:
        engine.setup_tiles()
        engine.get_tileset(column)
    finally:
        engine.close()
    return column.reshape(count, _TILE, _TILE * 3)
