"""Rows of cards, each with its index: playing cards by their face, the others by their text."""

import re

from longplay.games.balatro.engine.state import Json
from longplay.games.balatro.picture import canvas as c
from longplay.games.balatro.picture.canvas import Box, Canvas
from longplay.games.balatro.seen import is_face_down, is_playing_card, kind, marks

# Four colours, so that no two suits can be taken for each other.
SUIT_COLOURS = {"S": c.INK, "H": c.RED, "C": c.GREEN, "D": c.BLUE}

_NOW = re.compile(r"\(((?:Now|Currently) [^()]*)\)$")
_GAP = 8
_NARROWEST = 30
_ROOMY = 112
_FOOT = 28
_BACK = (58, 70, 128)
_DEBUFFED = (190, 188, 186)
_FACES = {
    "BONUS": (208, 228, 252),
    "MULT": (254, 214, 214),
    "WILD": (236, 216, 250),
    "GLASS": (206, 246, 244),
    "STEEL": (204, 212, 222),
    "STONE": (172, 164, 152),
    "GOLD": (252, 226, 140),
    "LUCKY": (216, 242, 196),
}
_RIMS = {
    "FOIL": (110, 190, 250),
    "HOLO": (250, 120, 190),
    "POLYCHROME": (250, 160, 50),
    "NEGATIVE": (0, 0, 0),
}
_SEALS = {"RED": c.RED, "BLUE": c.BLUE, "GOLD": (200, 150, 20), "PURPLE": c.PURPLE}
_KINDS = {
    "Uncommon Joker": c.GREEN,
    "Rare Joker": c.RED,
    "Legendary Joker": c.PURPLE,
    "Tarot": c.PURPLE,
    "Planet": (12, 122, 142),
    "Spectral": (60, 64, 160),
    "Voucher": c.ORANGE,
    "Booster": (160, 52, 122),
}


def draw_row(
    canvas: Canvas, cards: list[Json], area: Box, widest: int, *, price: str = "", slots: int = 0
) -> None:
    """`price` names the cost to show, "buy" or "sell". Empty `slots` are drawn if they fit."""
    room = area.width + _GAP
    slots = min(slots, room // (_ROOMY + _GAP))
    places = min(max(len(cards), slots, 1), room // (_NARROWEST + _GAP))
    width = min(widest, room // places - _GAP)
    for index in range(places):
        box = Box(area.x + index * (width + _GAP), area.y, width, area.height - _FOOT)
        if index == places - 1 and len(cards) > places:
            canvas.label(f"+{len(cards) - index}", box, 16, c.LIGHT)
        elif index < len(cards):
            _draw_card(canvas, cards[index], box)
            _draw_foot(canvas, cards[index], box, index, price)
        elif index < slots:
            canvas.box(box, c.SLOT)


def draw_face(canvas: Canvas, key: str, box: Box, colour: c.Colour | None = None) -> None:
    """A rank over a suit, in a box whose ground has been drawn. A stone card has no key."""
    if not key:
        canvas.label("STONE", box.inset(3), 22, c.INK)
        return
    colour = colour or SUIT_COLOURS[key[0]]
    half = box.height // 2
    size = min(half * 3 // 4, box.width * 2 // 3)
    canvas.label(key[2].replace("T", "10"), box.strip(0, half), size + size // 8, colour)
    canvas.suit(key[0], box.middle, box.y + half, size, colour)


def _draw_foot(canvas: Canvas, card: Json, box: Box, index: int, price: str) -> None:
    """The index, with the price beside it so that it cannot pass for a neighbour's."""
    is_unsellable = price == "sell" and "eternal" in card["modifier"]
    has_price = price and box.width >= 90 and not (is_face_down(card) or is_unsellable)
    badge = Box(box.middle - (44 if has_price else 15), box.bottom + 4, 30, _FOOT - 4)
    canvas.box(badge, c.LIGHT, 6)
    canvas.label(str(index), badge, 20, c.INK)
    if has_price and price == "buy":
        canvas.text(f"${card['cost'][price]}", badge.right + 10, badge.y - 2, 22, c.GOLD)
    elif has_price:
        canvas.text(f"sells ${card['cost'][price]}", badge.right + 5, badge.y + 3, 14, c.DIM)


def _draw_card(canvas: Canvas, card: Json, box: Box) -> None:
    modifier, notes = dict(card["modifier"]), marks(card)
    if is_playing_card(card) and box.width > box.height * 3 // 4:
        width = box.height * 3 // 4
        box = Box(box.middle - width // 2, box.y, width, box.height)
    rim = c.GOLD if "highlight" in card["state"] else _RIMS.get(modifier.get("edition", ""))
    if rim:
        canvas.box(box, rim)
        box = box.inset(4)
    if is_face_down(card):
        canvas.box(box, _BACK)
        canvas.label("?", box, 48, c.LIGHT)
        canvas.paragraph(", ".join(notes), box.strip(box.height - 20), 13, c.LIGHT, 0.5)
    elif is_playing_card(card):
        _draw_playing_card(canvas, card, box, modifier, notes)
    else:
        _draw_item(canvas, card, box, notes)


def _draw_playing_card(
    canvas: Canvas, card: Json, box: Box, modifier: Json, notes: list[str]
) -> None:
    ground = _FACES.get(modifier.get("enhancement", ""), c.PAPER)
    canvas.box(box, _DEBUFFED if "debuff" in card["state"] else ground)
    height = 14 * len(notes)
    draw_face(canvas, card["key"], box.strip(4, box.height - 8 - height))
    for number, note in enumerate(notes):
        line = box.inset(2).strip(box.height - 6 - height + 14 * number, 14)
        canvas.label(note, line, 13, c.RED if note == "debuffed" else c.INK)
    if seal := _SEALS.get(modifier.get("seal", "")):
        canvas.box(Box(box.right - 17, box.y + 4, 13, 13), seal, 7)


def _draw_item(canvas: Canvas, card: Json, box: Box, notes: list[str]) -> None:
    colour = _KINDS.get(kind(card), c.BLUE)
    canvas.box(box, _DEBUFFED if "debuff" in card["state"] else c.PAPER)
    canvas.box(box.strip(0, 38), colour)
    canvas.box(box.strip(20, 18), colour, 1)
    inner = box.inset(4)
    canvas.label(card["label"], inner.strip(-1, 20), 16, c.LIGHT)
    canvas.label(kind(card).replace(" Joker", ""), inner.strip(18, 14), 12, c.LIGHT)
    # If something must be cut, it is the rule and not its present value.
    rule, now = _NOW.sub("", card["value"]["effect"]), _NOW.search(card["value"]["effect"])
    for words, ink in ((", ".join(notes), c.RED), (now[1].rstrip(".") if now else "", c.BLUE)):
        if words:
            height = 16 if len(words) * 6 < inner.width else 28
            canvas.paragraph(words, inner.strip(inner.height - height), 13, ink)
            inner = inner.strip(0, inner.height - height)
    canvas.paragraph(rule, inner.strip(38), 16 if box.width > 160 else 14, c.INK)
