"""The middle of the table, which holds the decision at hand."""

from longplay.games.balatro import engine
from longplay.games.balatro.engine.state import Json
from longplay.games.balatro.picture import canvas as c
from longplay.games.balatro.picture.canvas import Box, Canvas
from longplay.games.balatro.picture.cards import draw_face, draw_row
from longplay.games.balatro.seen import BLIND_KINDS, dollars, extras, figure, is_over, row

BLIND_COLOURS = {"small": c.BLUE, "big": c.ORANGE, "boss": c.RED}
TITLE_HEIGHT = 24

_STATUS = {"SELECT": "ON OFFER", "DEFEATED": "BEATEN"}


def titled(canvas: Canvas, title: str, area: Box) -> Box:
    """Writes a title at the top of an area, and returns the rest."""
    canvas.text(title, area.x, area.y, 16, c.LIGHT)
    return area.strip(TITLE_HEIGHT)


def _choosing(canvas: Canvas, seen: Json, area: Box) -> None:
    area = titled(canvas, "NEXT BLIND", area)
    width, rewards = (area.width - 32) // 3, extras(seen).get("rewards")
    for number, place in enumerate(BLIND_KINDS):
        blind = seen["blinds"][place]
        box = Box(area.x + number * (width + 16), area.y, width, area.height - 8)
        is_past = is_over(blind)
        if blind["status"] == "SELECT":
            canvas.box(box, c.GOLD, 12)
        canvas.box(box.inset(4), c.PANEL)
        box, ink = box.inset(16), c.GREY if is_past else c.LIGHT
        status = _STATUS.get(blind["status"], blind["status"])
        canvas.label(status, box.strip(0, 22), 16, c.GOLD if status == "ON OFFER" else c.DIM)
        canvas.box(box.strip(30, 48), c.GREY if is_past else BLIND_COLOURS[place])
        canvas.label(blind["name"], box.strip(30, 48), 26, c.LIGHT)
        canvas.label("Target", box.strip(94, 20), 16, c.DIM)
        canvas.label(figure(blind["score"]), box.strip(114, 54), 44, ink)
        if rewards:
            canvas.label(f"Pays ${rewards[place]}", box.strip(170, 24), 18, ink)
        if blind["tag_name"] and blind["status"] != "DEFEATED":
            canvas.label(f"Skip for: {blind['tag_name']}", box.strip(222, 24), 18, ink)
            canvas.paragraph(
                blind["tag_effect"], box.strip(252), 16, ink if is_past else c.DIM, 0.5
            )
        else:
            canvas.paragraph(blind["effect"], box.strip(222), 18, ink, 0.5)


def _playing(canvas: Canvas, seen: Json, area: Box) -> None:
    if seen["round"]["hands_played"]:
        _last_hand(canvas, seen, area.strip(16, 130))
    _hand(canvas, seen, "HAND", area.strip(area.height - 228, 214))


def _hand(canvas: Canvas, seen: Json, title: str, area: Box) -> None:
    draw_row(canvas, row(seen, "hand"), titled(canvas, title, area), 112)


def _last_hand(canvas: Canvas, seen: Json, area: Box) -> None:
    if not (hand := extras(seen).get("last_hand")):
        return
    area, scoring = titled(canvas, "LAST PLAYED", area), list(hand["scoring"])
    for number, key in enumerate(hand["cards"]):
        box = Box(area.x + number * 62, area.y, 56, 78)
        scores = key in scoring
        canvas.box(box, c.DIM if scores else c.SLOT, 6)
        draw_face(canvas, key, box.inset(3), c.PANEL if scores else c.DIM)
        if scores:
            scoring.remove(key)
    sums = f"{figure(hand['chips'])} x {figure(hand['mult'])} = {figure(hand['score'])}"
    left = area.x + 62 * len(hand["cards"]) + 16
    canvas.text(f"{hand['hand']}, level {hand['level']}", left, area.y + 4, 22, c.LIGHT)
    canvas.text("Blocked by the boss" if hand["blocked"] else sums, left, area.y + 36, 28, c.GOLD)


def _beaten(canvas: Canvas, seen: Json, area: Box) -> None:
    _last_hand(canvas, seen, area.strip(16, 130))
    box = _banner(canvas, "RUN WON" if seen["won"] else "BLIND BEATEN", c.GOLD, area)
    if lines := extras(seen).get("payout"):
        total = dollars(sum(line["dollars"] for line in lines))
        parts = ", ".join(f"{line['source']} {dollars(line['dollars'])}" for line in lines)
        canvas.paragraph(f"Cash out {total}: {parts}", box, 20, c.LIGHT, 0.5)


def _over(canvas: Canvas, seen: Json, area: Box) -> None:
    _last_hand(canvas, seen, area.strip(16, 130))
    box = _banner(canvas, "GAME OVER", (250, 110, 110), area)
    place = f"Lost in ante {seen['ante_num']}, round {seen['round_num']}"
    canvas.paragraph(place, box, 20, c.LIGHT, 0.5)


def _banner(canvas: Canvas, words: str, colour: c.Colour, area: Box) -> Box:
    box = area.strip(170, 200)
    canvas.box(box, c.PANEL, 12)
    canvas.label(words, box.strip(28, 64), 52, colour)
    return box.inset(20).strip(92)


def _shopping(canvas: Canvas, seen: Json, area: Box) -> None:
    half, reroll = area.height // 2, dollars(seen["round"]["reroll_cost"])
    top = titled(canvas, f"SHOP: CARDS (a reroll costs {reroll})", area.strip(0, half - 6))
    draw_row(canvas, row(seen, "shop"), top, 200, price="buy", slots=seen["shop"]["limit"])
    width = area.width // 2
    for number, name in enumerate(("vouchers", "packs")):
        box = Box(area.x + number * width, area.y + half, width - 16, half - 6)
        box = titled(canvas, f"SHOP: {name.upper()}", box)
        draw_row(canvas, row(seen, name), box, 200, price="buy", slots=1)


def _picking(canvas: Canvas, seen: Json, area: Box) -> None:
    half, picks = area.height // 2, extras(seen).get("picks_left")
    title = f"OPEN PACK (take {picks}, or skip)" if picks else "OPEN PACK"
    draw_row(canvas, row(seen, "pack"), titled(canvas, title, area.strip(0, half - 6)), 180)
    if row(seen, "hand"):
        _hand(canvas, seen, "HAND (for targets)", area.strip(half, half - 6))


PHASES = {
    engine.BLIND_SELECT: _choosing,
    engine.SELECTING_HAND: _playing,
    engine.ROUND_EVAL: _beaten,
    engine.SHOP: _shopping,
    engine.PACK: _picking,
    engine.GAME_OVER: _over,
}
