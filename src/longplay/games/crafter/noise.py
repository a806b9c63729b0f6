"""An estimate of 3D OpenSimplex noise, for whole arrays at once."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray
from opensimplex.constants import GRADIENTS3  # type: ignore[import-untyped, unused-ignore]

Field = NDArray[np.float64]

# The package leaves out a few faint contributions that the estimate has. They come to under
# half of this, even with the worst gradients.
MAX_ERROR = 5e-4

_STRETCH, _SQUISH, _NORM = -1 / 6, 1 / 3, 103
_RADIUS_SQUARED = 2
_GRADIENTS = np.reshape(GRADIENTS3, (-1, 3)).astype(float).T
# The lattice points that can reach into the cell at the origin: its corners, and 18 beyond them.
_NEAR_POINTS = np.array(
    [
        point
        for shape in [
            (0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1), (1, -1, 0), (1, 1, -1), (2, 0, 0), (2, 1, 0)
        ]
        for point in sorted(set(itertools.permutations(shape)))
    ]
).T  # fmt: skip
_NEAR_POSITIONS = _NEAR_POINTS + _NEAR_POINTS.sum(axis=0) * _SQUISH


def estimate(simplex: Any, x: Field, y: Field, z: float) -> Field:
    """`simplex.noise3` at each (x, y), to within MAX_ERROR."""
    places = np.stack([x, y, np.full_like(x, z)])
    cells = np.floor(places + places.sum(axis=0) * _STRETCH).astype(np.int64)
    inside = places - cells - cells.sum(axis=0) * _SQUISH
    dx, dy, dz = (np.subtract.outer(inside[axis], _NEAR_POSITIONS[axis]) for axis in range(3))
    strengths = _RADIUS_SQUARED - dx * dx - dy * dy - dz * dz
    place, point = np.nonzero(strengths > 0)

    i, j, k = cells[:, place] + _NEAR_POINTS[:, point]
    shuffle = simplex._perm
    gradient = simplex._perm_grad_index3[(shuffle[(shuffle[i & 255] + j) & 255] + k) & 255] // 3
    slopes = (_GRADIENTS[:, gradient] * (inside[:, place] - _NEAR_POSITIONS[:, point])).sum(axis=0)
    contributions = np.square(np.square(strengths[place, point])) * slopes
    return np.asarray(np.bincount(place, contributions, len(x)) / _NORM, dtype=float)
