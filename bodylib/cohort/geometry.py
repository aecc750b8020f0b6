"""Meshes and their cross-sections. Metres; Z is up, people face -Y and their left is +X."""

import numpy as np
from numba import njit

ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
COMPASS = np.stack([np.cos(ANGLES), np.sin(ANGLES)])  # (2, 24) level directions
RINGS = 14
_POLAR = np.linspace(0, np.pi, RINGS).repeat(len(ANGLES))
SPHERE = np.column_stack([np.tile(COMPASS.T, (RINGS, 1)) * np.sin(_POLAR)[:, None], np.cos(_POLAR)])


def ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    """0 at `zero`, 1 at `one`, and level beyond both."""
    return np.clip((values - zero) / (one - zero), 0, 1)


def rotation(axis: int, degrees: float) -> np.ndarray:
    """The (3, 3) right-handed turn about axis 0, 1 or 2."""
    matrix, i, j = np.eye(3), (axis + 1) % 3, (axis + 2) % 3
    matrix[i, i] = matrix[j, j] = np.cos(np.radians(degrees))
    matrix[j, i] = np.sin(np.radians(degrees))
    matrix[i, j] = -matrix[j, i]
    return matrix


def tube_faces(rings: int) -> np.ndarray:
    """Outward triangles (F, 3) joining rings of one vertex a compass direction, listed from the top down."""
    around = len(ANGLES)
    a = np.arange((rings - 1) * around)
    b = a - a % around + (a + 1) % around
    return np.concatenate([np.stack([a, a + around, b], 1), np.stack([b, a + around, b + around], 1)])


def girth(points: np.ndarray) -> float:
    """What a tape around (N, 2) points reads: by Cauchy's formula, pi times their mean width."""
    return float(2 * np.pi * (points @ COMPASS).max(0).mean())


@njit(cache=True)
def reaches(points: np.ndarray, top: float, step: float, levels: int, taper: float) -> np.ndarray:
    """(levels, 24): how far cloth hung on (N, 3) points reaches in each direction, at heights top - i * step.

    Below a bulge the cloth comes back in by at most `taper` metres a metre.
    """
    reach = np.full((levels, COMPASS.shape[1]), 0.01)
    for x, y, z in points:
        depth = (top - z) / step
        for level in range(max(int(np.floor(depth)), 0), min(int(np.floor(depth)) + 2, levels)):
            for k in range(COMPASS.shape[1]):
                reach[level, k] = max(reach[level, k], x * COMPASS[0, k] + y * COMPASS[1, k])
    for level in range(1, levels):
        for k in range(COMPASS.shape[1]):
            reach[level, k] = max(reach[level, k], reach[level - 1, k] - taper * step)
    return reach


def hull_radius(reach: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Distance from the axis to the convex outline with these reaches (..., 24), along unit directions (..., 2)."""
    return (reach / np.maximum(directions @ COMPASS, 1e-6)).min(-1)


@njit(cache=True)
def normals_and_volume(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, float]:
    """Unit vertex normals (V, 3) and, if the mesh is closed, its volume."""
    normals, volume = np.zeros_like(vertices), 0.0
    for f in range(len(faces)):
        a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
        for k, i, j in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            cross = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            cross -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            normals[a, k] += cross
            normals[b, k] += cross
            normals[c, k] += cross
            volume += cross * vertices[a, k] / 6
    for v in range(len(normals)):
        length = np.sqrt(normals[v, 0] ** 2 + normals[v, 1] ** 2 + normals[v, 2] ** 2) + 1e-12
        for k in range(3):
            normals[v, k] /= length
    return normals, volume
