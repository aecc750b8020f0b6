"""A z-buffer with four samples a pixel."""

import numpy as np
from numba import njit


@njit(cache=True)
def _nearest(screen: np.ndarray, faces: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The nearest front face at each sample (-1 for none), and the weights of its second and third corners."""
    nearest = np.full((rows, columns), -1, np.int32)
    depths = np.full((rows, columns), np.inf, np.float32)
    shares = np.empty((rows, columns, 2), np.float32)
    for f in range(len(faces)):
        a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
        x, y, z = screen[a, 0], screen[a, 1], screen[a, 2]
        bx, by, cx, cy = screen[b, 0] - x, screen[b, 1] - y, screen[c, 0] - x, screen[c, 1] - y
        area = bx * cy - by * cx
        if area >= 0:
            continue
        left, right = max(int(np.ceil(x + min(0, bx, cx))), 0), min(int(x + max(0, bx, cx)) + 1, columns)
        for row in range(max(int(np.ceil(y + min(0, by, cy))), 0), min(int(y + max(0, by, cy)) + 1, rows)):
            for column in range(left, right):
                s = ((column - x) * cy - (row - y) * cx) / area
                t = ((row - y) * bx - (column - x) * by) / area
                if s >= 0 and t >= 0 and s + t <= 1:
                    depth = z + s * (screen[b, 2] - z) + t * (screen[c, 2] - z)
                    if depth < depths[row, column]:
                        depths[row, column], nearest[row, column] = depth, f
                        shares[row, column, 0], shares[row, column, 1] = s, t
    return nearest, shares


@njit(cache=True, inline="always")
def _between(values: np.ndarray, k: int, corners: tuple[int, int, int], s: float, t: float) -> float:
    return (1 - s - t) * values[corners[0], k] + s * values[corners[1], k] + t * values[corners[2], k]


@njit(cache=True)
def rasterise(
    screen: np.ndarray,
    faces: np.ndarray,
    light: np.ndarray,
    cover: np.ndarray,
    weave: np.ndarray,
    cloth: np.ndarray,
    height: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Colour (H, H/2, 3), already multiplied by coverage, and coverage (H, H/2).

    screen: (N, 3) column, row and depth. light: (N, 3). cover, weave and cloth are a `Figure`'s and an `Outfit`'s.
    """
    nearest, shares = _nearest(2 * screen - 0.5, faces, 2 * height, height)
    colour, coverage = np.zeros((height, height // 2, 3), np.float32), np.zeros((height, height // 2), np.float32)
    tile = cloth.shape[1]
    for row in range(2 * height):
        for column in range(height):
            f = nearest[row, column]
            if f < 0:
                continue
            corners, s, t = (faces[f, 0], faces[f, 1], faces[f, 2]), shares[row, column, 0], shares[row, column, 1]
            layer = len(cloth) - 1
            while layer > 0 and _between(cover, layer, corners, s, t) <= 0:
                layer -= 1
            u = int(np.floor(tile * _between(weave, 0, corners, s, t))) % tile
            v = int(np.floor(tile * _between(weave, 1, corners, s, t))) % tile
            for k in range(3):
                colour[row // 2, column // 2, k] += cloth[layer, v, u, k] * _between(light, k, corners, s, t) / 4
            coverage[row // 2, column // 2] += 0.25
    return colour, coverage
