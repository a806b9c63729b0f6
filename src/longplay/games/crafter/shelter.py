"""How the expert walls itself in: it digs two cells into rock, turns, and blocks the way in."""

from longplay.games.crafter.chart import OPEN, WALKABLE, Chart

_MAX_ROOM_CELLS = 12
_MAX_WALK = 45


def is_sheltered(chart: Chart, start: int | None = None, plug: int | None = None) -> bool:
    """Whether `start`, or else the player's cell, is in a small empty room once `plug` is solid."""
    room = [chart.here if start is None else start]
    for cell in room:
        for there in chart.beside(cell):
            if there != plug and there not in room and chart.ground(there) in OPEN:
                room.append(there)
                if there in chart.creatures or len(room) > _MAX_ROOM_CELLS:
                    return False
    return True


def take_shelter(chart: Chart) -> str | None:
    """The next action towards being sheltered, for a player with a pickaxe."""
    here = chart.here
    if chart.is_free(chart.front) and is_sheltered(chart, plug=chart.front):
        return "Place Stone"
    for direction, move in chart.moves.items():
        porch, door = here + direction, here + 2 * direction
        if chart.is_free(porch) and chart.is_free(door) and is_sheltered(chart, porch, door):
            return move
    for direction in chart.moves:
        if chart.is_free(here - direction) and _is_pocket(chart, here, direction):
            return chart.enter(direction)
    for _, cell, first in chart.reach(_MAX_WALK):
        for direction in chart.moves:
            if _is_pocket(chart, cell + direction, direction):
                return chart.enter(first or direction)
    return None


def _is_pocket(chart: Chart, mouth: int, direction: int) -> bool:
    """Whether `mouth` and the cell beyond it can be dug out with solid walls all round."""
    back, side = mouth + direction, chart.across(direction)
    for cell in (mouth, back):
        if chart.ground(cell) not in ("stone", "coal", *WALKABLE) or cell in chart.forbidden:
            return False
    walls = (mouth - side, mouth + side, back - side, back + side, back + direction)
    return all(chart.ground(cell) not in OPEN for cell in walls)
