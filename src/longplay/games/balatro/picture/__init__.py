"""The picture of the table, drawn from what a player sees. It holds none of the game's art."""

from collections import Counter

from PIL.Image import Image

from longplay.games.balatro import engine
from longplay.games.balatro.engine.state import Json
from longplay.games.balatro.picture import canvas as c
from longplay.games.balatro.picture.canvas import Box, Canvas
from longplay.games.balatro.picture.cards import SUIT_COLOURS, draw_row
from longplay.games.balatro.picture.phases import BLIND_COLOURS, PHASES, titled
from longplay.games.balatro.seen import (
    BLIND_KINDS,
    RANKS,
    dollars,
    extras,
    figure,
    known_hands,
    next_blind,
    row,
)

WIDTH, HEIGHT = 1200, 768

_SIDE = Box(0, 0, 256, HEIGHT)
_OWNED = Box(272, 10, 912, 208)
_MIDDLE = Box(272, 230, 912, 408)
_FOOT = Box(272, 644, 912, 114)
_SKY, _ROSE = (120, 190, 255), (255, 140, 140)


def draw(seen: Json) -> Image:
    canvas = Canvas(WIDTH, HEIGHT)
    canvas.box(_SIDE, c.PANEL, 1)
    side = _SIDE.inset(14)
    _blind(canvas, seen, side.strip(0, 300))
    _counters(canvas, seen, side.strip(312, 72))
    _levels(canvas, seen, side.strip(400, 300))
    deck = f"{seen['deck'].title()} Deck, {seen['stake'].title()} Stake"
    canvas.label(deck, side.strip(side.height - 16), 14, c.DIM)
    _owned(canvas, seen)
    PHASES[seen["state"]](canvas, seen, _MIDDLE)
    canvas.box(_FOOT, c.PANEL)
    _undrawn(canvas, seen, _FOOT.inset(8))
    _perks(canvas, seen, Box(_FOOT.x + 470, _FOOT.y + 8, _FOOT.width - 480, _FOOT.height - 16))
    return canvas.image


def _blind(canvas: Canvas, seen: Json, area: Box) -> None:
    heading = f"Ante {seen['ante_num']}/{engine.FINAL_ANTE}    Round {seen['round_num']}"
    canvas.label(heading, area.strip(0, 28), 22, c.LIGHT)
    phase, blinds = seen["state"], seen["blinds"]
    place = next_blind(seen)
    if phase == engine.ROUND_EVAL:
        place = next((k for k in BLIND_KINDS[::-1] if blinds[k]["status"] == "DEFEATED"), place)
    blind, boss = blinds[place], blinds["boss"]
    is_ahead = phase in (engine.BLIND_SELECT, engine.SHOP, engine.PACK)
    canvas.box(area.strip(38, 40), BLIND_COLOURS[place])
    canvas.label("Next: " * is_ahead + blind["name"], area.inset(4).strip(34, 40), 22, c.LIGHT)
    chips = 0 if is_ahead else seen["round"]["chips"]
    for top, name, value in ((88, "Target", blind["score"]), (124, "Score", chips)):
        canvas.text(name, area.x, area.y + top + 9, 16, c.DIM)
        size = 28 if len(figure(value)) < 12 else 20
        canvas.text(figure(value), area.right, area.y + top, size, c.LIGHT, 1)
    bar = area.strip(166, 12)
    canvas.box(bar, c.FELT, 6)
    share = min(1, chips / max(1, blind["score"]))
    canvas.box(bar._replace(width=round(bar.width * share)), c.GOLD, 6)
    disabled = " (disabled)" if extras(seen).get("boss_disabled") else ""
    is_faced = place == "boss" and not is_ahead
    canvas.label(f"Boss: {boss['name']}{disabled}", area.strip(192, 22), 16, _ROSE)
    canvas.paragraph(boss["effect"], area.strip(218), 15, c.LIGHT if is_faced else c.DIM, 0.5)


def _counters(canvas: Canvas, seen: Json, area: Box) -> None:
    counters = (
        ("Hands", str(seen["round"]["hands_left"]), _SKY),
        ("Discards", str(seen["round"]["discards_left"]), _ROSE),
        ("Money", dollars(seen["money"]), c.GOLD),
    )
    width = (area.width - 12) // 3
    for number, (name, value, colour) in enumerate(counters):
        box = Box(area.x + number * (width + 6), area.y, width, area.height)
        canvas.box(box, (38, 54, 64))
        canvas.label(name, box.strip(5, 20), 14, c.DIM)
        canvas.label(value, box.inset(3).strip(22, 42), 32, colour)


def _levels(canvas: Canvas, seen: Json, area: Box) -> None:
    for words, x in (("Level", area.x + 140), ("Base", area.right)):
        canvas.text(words, x, area.y, 13, c.DIM, 1)
    for number, (name, hand) in enumerate(known_hands(seen)):
        y, colour = area.y + 22 + number * 24, c.GOLD if hand["level"] > 1 else c.LIGHT
        canvas.text(name, area.x, y, 15, colour)
        canvas.text(str(hand["level"]), area.x + 140, y, 15, colour, 1)
        canvas.text(f"{hand['chips']} x {hand['mult']}", area.right, y, 15, colour, 1)


def _owned(canvas: Canvas, seen: Json) -> None:
    names = ("jokers", "consumables")
    jokers, consumables = max(5, len(row(seen, "jokers"))), max(2, len(row(seen, "consumables")))
    share = min(0.8, max(0.4, jokers / (jokers + consumables)))
    split = round((_OWNED.width - 20) * share)
    boxes = (
        _OWNED._replace(width=split),
        _OWNED._replace(x=_OWNED.x + split + 20, width=_OWNED.width - split - 20),
    )
    for name, box in zip(names, boxes, strict=True):
        cards, slots = row(seen, name), seen[name]["limit"]
        area = titled(canvas, f"{name.upper()} {len(cards)}/{slots}", box)
        draw_row(canvas, cards, area, 150, price="sell", slots=slots)


def _undrawn(canvas: Canvas, seen: Json, area: Box) -> None:
    """A grid with the number of copies of each card that may still be drawn."""
    counts = Counter(card["key"] for card in row(seen, "cards"))
    canvas.text("UNDRAWN", area.x + 4, area.y + 4, 14, c.DIM)
    sizes = f"{seen['cards']['count']}/{seen['cards']['limit']}"
    canvas.text(sizes, area.x + 4, area.y + 26, 20, c.LIGHT)
    if counts[""]:
        canvas.text(f"{counts['']} stone", area.x + 4, area.y + 56, 14, c.LIGHT)
    left = area.x + 120
    for column, rank in enumerate(RANKS):
        canvas.label(rank.replace("T", "10"), Box(left + column * 25, area.y, 23, 16), 13, c.DIM)
    for line, (suit, colour) in enumerate(SUIT_COLOURS.items()):
        top = area.y + 18 + line * 20
        canvas.box(Box(left - 26, top, 22, 18), c.PAPER, 3)
        canvas.suit(suit, left - 15, top + 2, 14, colour)
        for column, rank in enumerate(RANKS):
            if count := counts[f"{suit}_{rank}"]:
                cell = Box(left + column * 25, top, 23, 18)
                canvas.box(cell, (58, 82, 92), 3)
                canvas.label(str(count), cell, 13, c.LIGHT)


def _perks(canvas: Canvas, seen: Json, area: Box) -> None:
    known = [engine.VOUCHERS[k].name for k in sorted(seen["used_vouchers"]) if k in engine.VOUCHERS]
    more = extras(seen)
    lines = {
        "Vouchers": known,
        "Tags": [tag["name"] for tag in more.get("tags", ())],
        "Face-down jokers": [engine.JOKERS[key].name for key in more.get("face_down_jokers", ())],
    }
    shown = [f"{title}: {', '.join(names)}" for title, names in lines.items() if names]
    for number, words in enumerate(shown):
        height = area.height // len(shown)
        canvas.paragraph(words, area.strip(number * height, height), 15, c.LIGHT)


def menu() -> Image:
    """The table with no run on it."""
    canvas = Canvas(WIDTH, HEIGHT)
    canvas.label("No run is under way", Box(0, 0, WIDTH, HEIGHT), 40, c.LIGHT)
    return canvas.image
