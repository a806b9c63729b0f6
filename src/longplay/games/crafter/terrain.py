"""Crafter's own world for a seed, made many times faster than by its generator.

That generator spends its time on noise, cell by cell. Here the noise is estimated for the whole map
at once. A cell whose fate is too close to call from the estimate goes to Crafter's own routine, in
its turn, so both the map and the use of the random stream are exactly the same.
"""

from typing import Any

import numpy as np
import opensimplex  # type: ignore[import-untyped, unused-ignore]
from crafter import constants, worldgen
from numpy.typing import NDArray

from longplay.games.crafter.names import KIND_IDS
from longplay.games.crafter.noise import MAX_ERROR, Field, estimate

Mask = NDArray[np.bool_]

# No quantity below magnifies the error of the noise more than this.
_MARGIN = 4 * MAX_ERROR


class _Survey:
    """What the estimate says of every cell, in the generator's order."""

    def __init__(self, simplex: Any, area: tuple[int, int], centre: tuple[int, int]) -> None:
        x, y = np.indices(area, dtype=float).reshape(2, -1)
        everywhere = np.ones(len(x), bool)
        self.doubtful = ~everywhere

        def noise(where: Mask, layer: int, size: float, wide: float = 1, tall: float = 1) -> Field:
            field = np.zeros(len(x))
            field[where] = estimate(simplex, x[where] * wide / size, y[where] * tall / size, layer)
            return field

        def above(where: Mask, field: Field, threshold: float) -> Mask:
            self.doubtful |= where & (np.abs(field - threshold) < _MARGIN)
            return where & (field > threshold)

        from_centre = np.hypot(x - centre[0], y - centre[1])
        clearing = 1 / (1 + np.exp(from_centre - 4 - 2 * noise(everywhere, 8, 3)))
        wetness = noise(everywhere, 3, 15) + 0.15 * noise(everywhere, 3, 5) + 0.1 - 2 * clearing
        height = (noise(everywhere, 0, 15) + 0.3 * noise(everywhere, 0, 5)) / 1.3
        height -= 4 * clearing + 0.3 * wetness

        wild = ~above(everywhere, clearing, 0.5)
        mountain = above(wild, height, 0.15)
        peak = above(mountain, height, 0.3)
        cave = above(peak, noise(peak, 6, 7), 0.15)
        rock = mountain & ~cave
        self.tunnel = above(rock, noise(rock, 7, 3, wide=2, tall=1 / 5), 0.4)
        self.tunnel |= above(rock, noise(rock, 7, 3, wide=1 / 5, tall=2), 0.4)
        rock &= ~self.tunnel
        lava = above(rock & peak, noise(rock & peak, 6, 5), 0.35)

        lowland = wild & ~mountain
        shore = above(lowland, wetness, 0.25) & ~above(lowland, wetness, 0.35)
        sand = above(shore, noise(shore, 4, 9), -0.2)
        water = above(lowland & ~sand, wetness, 0.3)
        meadow = lowland & ~sand & ~water

        ground = {"path": cave | self.tunnel, "lava": lava, "stone": rock}
        ground |= {"sand": sand, "water": water}
        ids = [KIND_IDS[name] for name in ground]
        self.materials = np.select(list(ground.values()), ids, KIND_IDS["grass"])
        # What may take the ground's place, where, and the roll that it must beat, in this order.
        self.chances = [
            ("coal", above(rock, noise(rock, 1, 8), 0), 0.85),
            ("iron", above(rock, noise(rock, 2, 6), 0.4), 0.75),
            ("diamond", above(rock, height, 0.18), 0.994),
            ("tree", above(meadow, noise(meadow, 5, 7), 0), 0.8),
        ]


def generate_world(world: Any, player: Any) -> None:
    simplex = opensimplex.OpenSimplex(seed=world.random.randint(0, 2**31 - 1))
    survey = _Survey(simplex, world.area, tuple(player.pos))
    world._mat_map[:] = survey.materials.reshape(world.area)
    tunnels = (survey.tunnel & ~survey.doubtful).reshape(world.area)

    roll = world.random.random_sample
    chances = [(name, where.tolist(), to_beat) for name, where, to_beat in survey.chances]
    for index, doubtful in enumerate(survey.doubtful.tolist()):
        cell = divmod(index, world.area[1])
        if doubtful:
            worldgen._set_material(world, cell, player, tunnels, simplex)
            continue
        for name, where, to_beat in chances:
            if where[index] and roll() > to_beat:
                world[cell] = name
                break

    walkable = np.isin(world._mat_map, [KIND_IDS[name] for name in constants.walkable])
    for x, y in np.argwhere(walkable).tolist():
        worldgen._set_object(world, (x, y), player, tunnels)
