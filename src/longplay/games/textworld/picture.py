"""The text of the latest turn, drawn as a terminal would show it."""

import re

from PIL import Image, ImageDraw, ImageFont

_WIDTH, _HEIGHT = 640, 400
_MARGIN = 12
_LINE_HEIGHT = 18
_BACKGROUND, _TEXT, _BAR, _COMMAND = "#14171c", "#d8dce2", "#39414d", "#8fd18f"

_Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def draw_screen(heading: str, command: str | None, reply: str) -> Image.Image:
    """The picture grows downwards if the reply does not fit."""
    font = ImageFont.load_default(14)
    typed = [] if command is None else [*_wrap(f"> {command}", font), ""]
    lines = [(line, _COMMAND) for line in typed]
    for paragraph in re.sub(r"\n{3,}", "\n\n", reply).splitlines():
        lines += [(line, _TEXT) for line in _wrap(paragraph, font)]

    bar_height = _LINE_HEIGHT + 8
    top = bar_height + _MARGIN
    height = max(_HEIGHT, top + len(lines) * _LINE_HEIGHT + _MARGIN)
    picture = Image.new("RGB", (_WIDTH, height), _BACKGROUND)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, _WIDTH, bar_height), _BAR)
    pen.text((_MARGIN, 4), heading, _TEXT, font)
    for row, (line, colour) in enumerate(lines):
        pen.text((_MARGIN, top + row * _LINE_HEIGHT), line, colour, font)
    return picture


def _wrap(paragraph: str, font: _Font) -> list[str]:
    lines = [""]
    for word in paragraph.split():
        longer = f"{lines[-1]} {word}".lstrip()
        if lines[-1] and font.getlength(longer) > _WIDTH - 2 * _MARGIN:
            lines.append(word)
        else:
            lines[-1] = longer
    return lines
