"""What the agent sees, and the text that tells it."""

from collections.abc import Iterable, Mapping
from typing import Any

# By Minigrid's number for each direction: east, south, west, north.
HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))
SIGHT_AHEAD, SIGHT_SIDEWAYS = 6, 3

# The visible things by (steps to the right, steps forward). The agent's own cell is left out.
View = Mapping[tuple[int, int], Any]

_RAYS = {
    "forward": [(0, steps) for steps in range(1, SIGHT_AHEAD + 1)],
    "left": [(-steps, 0) for steps in range(1, SIGHT_SIDEWAYS + 1)],
    "right": [(steps, 0) for steps in range(1, SIGHT_SIDEWAYS + 1)],
}


def look(level: Any) -> View:
    """Minigrid's field of view: sight spreads sideways and forwards from each clear cell in it.

    Minigrid's own version copies and turns the grid up to four times. A test holds the two equal.
    """
    cells, width = level.grid.grid, level.grid.width
    x, y = map(int, level.agent_pos)
    dx, dy = HEADINGS[level.agent_dir]
    forward_stride, right_stride = dy * width + dx, dx * width - dy
    view = {}
    lit = {0}
    for forward in range(SIGHT_AHEAD + 1):
        # The outer wall stops sight, so no index leaves the grid.
        middle = y * width + x + forward * forward_stride
        waiting, lit_ahead = list(lit), set()
        while waiting:
            right = waiting.pop()
            if (thing := cells[middle + right * right_stride]) is not None:
                view[right, forward] = thing
                if not thing.see_behind():
                    continue
            for near in (right - 1, right, right + 1):
                if abs(near) <= SIGHT_SIDEWAYS:
                    lit_ahead.add(near)
                    if near not in lit:
                        lit.add(near)
                        waiting.append(near)
        lit = lit_ahead
    view.pop((0, 0), None)
    return view


def describe(view: View, carried: Any, tidy: bool) -> str:
    lines = [f"You carry {_name(carried, tidy)}"] if carried else []
    for direction, ray in _RAYS.items():
        if (distance := _distance_to_wall(view, ray)) is not None:
            lines.append(f"a wall {_steps(distance)} {direction}")
    places = [place for place, thing in view.items() if thing.type != "wall"]
    for right, forward in sorted(places, key=lambda place: (place[0], -place[1])):
        parts = [f"{_steps(abs(right))} {'right' if right > 0 else 'left'}"] if right else []
        if forward:
            parts.append(f"{_steps(forward)} forward")
        lines.append(f"{_name(view[right, forward], tidy)} {' and '.join(parts)}")
    return "\n".join(lines) or ("You see nothing" if tidy else "")


def _distance_to_wall(view: View, ray: Iterable[tuple[int, int]]) -> int | None:
    for distance, place in enumerate(ray, 1):
        if place in view:
            return distance if view[place].type == "wall" else None
    return None


def _name(thing: Any, tidy: bool) -> str:
    if thing.type != "door":
        return f"a {thing.color} {thing.type}"
    if thing.is_open:
        return f"{'an' if tidy else 'a'} open {thing.color} door"
    return f"a {'locked' if thing.is_locked else 'closed'} {thing.color} door"


def _steps(distance: int) -> str:
    return "1 step" if distance == 1 else f"{distance} steps"
