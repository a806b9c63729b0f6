"""A Boxoban level as it stands on the screen, and a solver for it."""

from nle import nethack

from longplay.games.nethack.glyphs import glyph_table
from longplay.games.nethack.screen import MAP_WIDTH, Screen

_NAMES = [glyph.name for glyph in glyph_table(mended=False)]
_BOULDER = _NAMES.index("boulder")
_FOUNTAIN = _NAMES.index("fountain")
_BLOCKED = (_NAMES.index("bars"), nethack.GLYPH_CMAP_OFF)
_MOVES = {"north": -MAP_WIDTH, "east": 1, "south": MAP_WIDTH, "west": -1}
# The search stops once it holds this many positions.
_MAX_POSITIONS = 2_000_000
# A position is one number: the player's square in its low bits, then a bit for each boulder.
_PLAYER_BITS = 7


class Puzzle:
    def __init__(self, first: Screen) -> None:
        self._fountains = _squares_with(_FOUNTAIN, first)
        glyphs = first.glyphs.tolist()
        self._floor = [square for square, glyph in enumerate(glyphs) if glyph not in _BLOCKED]
        self._solver: _Solver | None = None

    def count_placed(self, screen: Screen) -> int:
        glyphs = screen.glyphs.data
        return sum(glyphs[square] == _BOULDER for square in self._fountains)

    def is_solved(self, screen: Screen) -> bool:
        return self.count_placed(screen) == len(self._fountains)

    def best_move(self, screen: Screen) -> str:
        """The first move of a shortest solution, or any move if none is found."""
        if self._solver is None:
            self._solver = _Solver(self._floor, self._fountains)
        player = screen.stats.x + MAP_WIDTH * screen.stats.y
        return self._solver.best_move(player, _squares_with(_BOULDER, screen)) or "north"


class _Solver:
    """Searches backwards from the solved level, pulling boulders, as far as it has need to.

    That gives each position its true distance from the goal, so what is kept from earlier
    searches saves time but cannot change an answer.
    """

    def __init__(self, floor: list[int], fountains: list[int]) -> None:
        self._cells = {square: cell for cell, square in enumerate(floor)}
        self._bits = [1 << cell + _PLAYER_BITS for cell in range(len(floor))]
        # For each cell, the ways of having come to it: from which cell, and the bit of the cell
        # into which that move would have pushed a boulder.
        self._arrivals = [
            [
                (self._cells[square - step], self._bit(square + step))
                for step in _MOVES.values()
                if square - step in self._cells
            ]
            for square in floor
        ]
        solved = sum(map(self._bit, fountains))
        self._frontier = [solved | cell for cell, bit in enumerate(self._bits) if not solved & bit]
        self._distances = dict.fromkeys(self._frontier, 0)

    def best_move(self, player: int, boulders: list[int]) -> str | None:
        held = sum(map(self._bit, boulders))
        position = held | self._cells[player]
        distances = self._distances
        while position not in distances:
            if not self._frontier or len(distances) > _MAX_POSITIONS:
                return None
            self._widen()
        for name, step in _MOVES.items():
            ahead, beyond = self._bit(player + step), self._bit(player + 2 * step)
            if not ahead or (held & ahead and (not beyond or held & beyond)):
                continue
            moved = held ^ ahead ^ beyond if held & ahead else held
            if distances.get(moved | self._cells[player + step]) == distances[position] - 1:
                return name
        return None

    def _bit(self, square: int) -> int:
        return self._bits[self._cells[square]] if square in self._cells else 0

    def _widen(self) -> None:
        """Add the positions that are one move further from the goal."""
        distances, bits, arrivals = self._distances, self._bits, self._arrivals
        distance = distances[self._frontier[0]] + 1
        player_mask = (1 << _PLAYER_BITS) - 1
        frontier = []
        for position in self._frontier:
            cell = position & player_mask
            held = position ^ cell
            for origin, pushed in arrivals[cell]:
                if held & bits[origin]:
                    continue
                earlier = held | origin
                if earlier not in distances:
                    distances[earlier] = distance
                    frontier.append(earlier)
                if held & pushed and (earlier := earlier ^ pushed ^ bits[cell]) not in distances:
                    distances[earlier] = distance
                    frontier.append(earlier)
        self._frontier = frontier


def _squares_with(glyph: int, screen: Screen) -> list[int]:
    squares: list[int] = (screen.glyphs == glyph).nonzero()[0].tolist()
    return squares
