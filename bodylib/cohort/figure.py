"""A dressed person in a pose: the body, a blank head, and the cloth that hangs below the waist."""

import numpy as np
from numba import njit

from bodylib.cohort.accessories import bag_parts, hair_parts, straps
from bodylib.cohort.gait import Gait, pose
from bodylib.cohort.geometry import ANGLES, COMPASS, RINGS, SPHERE, hull_radius, ramp, reaches, tube_faces
from bodylib.cohort.mannequin import ELBOW, HEAD, HIP, SHOULDER, WRIST, Mesh
from bodylib.cohort.outfits import BAG, COAT, HAIR, LAYERS, SKIN, SKIRT, TOP, TROUSERS, Outfit
from bodylib.cohort.tailor import Form, coat_front, dress, trunk_weave

TUBE = tube_faces(RINGS)


@njit(cache=True)
def _skin(vertices: np.ndarray, weights: np.ndarray, maps: np.ndarray) -> np.ndarray:
    posed = np.zeros_like(vertices)
    for v in range(len(vertices)):
        x, y, z = vertices[v, 0], vertices[v, 1], vertices[v, 2]
        for j in range(len(maps)):
            if weights[v, j] > 0:
                for k in range(3):
                    moved = maps[j, k, 0] * x + maps[j, k, 1] * y + maps[j, k, 2] * z + maps[j, k, 3]
                    posed[v, k] += weights[v, j] * moved
    return posed


def _head(outfit: Outfit) -> tuple[np.ndarray, np.ndarray]:
    """An egg with hair on it, about the head joint: vertices (N, 3) and cover (N, 8)."""
    _, y, z = SPHERE.T
    cover = np.full((len(SPHERE), len(LAYERS)), -1.0)
    cover[:, SKIN] = 1
    cover[:, HAIR] = z - np.interp(y, (-0.75, -0.2 - 0.3 * outfit.hair, 0.5), (0.5, 0.1, -0.45 - 0.5 * outfit.hair))
    egg = SPHERE * (1 + (0.03 + 0.09 * outfit.hair) * ramp(cover[:, HAIR], -0.1, 0.2))[:, None]
    jaw = ramp(z, 0, -1)
    egg[:, 0] *= 1 - 0.15 * jaw
    egg[:, 1] -= 0.3 * jaw
    return egg * outfit.head + (0, 0.002, 0.03), cover


def _tail(below: np.ndarray, form: Form, outfit: Outfit) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The shirt tail, skirt or coat, hung around posed points so no leg comes through: vertices, cover and weave."""
    axis, hip = (0, form.joints[HIP, 1] - 0.02, 0), form.joints[HIP, 2]
    bottom = hip * (1 - outfit.skirt) if outfit.skirt else hip + outfit.hem - 0.01
    z = np.linspace(hip + 0.2, min(bottom, hip - outfit.coat) if outfit.coat else bottom, RINGS)
    reach = reaches(below - axis, z[0], z[0] - z[1], RINGS, 0.0 if outfit.skirt or outfit.coat else 0.1)
    reach[1:-1] = np.maximum(reach[1:-1], (reach[:-2] + reach[2:]) / 2)
    # It starts inside the top, and comes out without a ledge.
    radius = hull_radius(reach[:, None], COMPASS.T) + np.interp(z, (hip + 0.08, hip + 0.2), (0.003, -0.015))[:, None]
    radius += ramp(z, hip, 0)[:, None] * (0.05 + 0.02 * np.sin(7 * ANGLES + outfit.folds[0, 0]))
    centred = np.column_stack([(radius[..., None] * COMPASS.T).reshape(-1, 2), z.repeat(len(ANGLES))])
    cover = np.full((len(centred), len(LAYERS)), -1.0)
    cover[:, SKIRT] = 1
    cover[:, TOP] = centred[:, 2] - hip - outfit.hem if outfit.skirt else 1
    if outfit.coat:
        cover[:, COAT] = np.minimum(centred[:, 2] - hip + outfit.coat + 0.01, coat_front(centred, outfit))
        # Below the top, an open coat shows the trousers or the skirt.
        cover[:, TOP] = centred[:, 2] - hip - outfit.hem
        cover[:, TROUSERS], cover[:, SKIRT] = 1, outfit.skirt
    return centred + axis, cover, trunk_weave(centred)


class Figure:
    """One person in one outfit."""

    def __init__(self, form: Form, mesh: Mesh, outfit: Outfit) -> None:
        self.form, self.mesh, self.outfit = form, mesh, outfit
        self.rest, body_cover = dress(form, mesh, outfit)
        self.head, head_cover = _head(outfit)
        arms = mesh.share(SHOULDER, ELBOW, WRIST)
        body_cover[:, BAG] = np.minimum(straps(self.rest, form.joints, outfit), body_cover[:, TOP])
        body_cover[arms > 0.5, BAG] = -1
        trunk = self.rest[arms < 0.05]
        self.parts = hair_parts(trunk, form.joints, outfit) + bag_parts(trunk, form.joints, outfit)
        part_covers = [np.tile(np.eye(len(LAYERS))[layer], (len(SPHERE), 1)) for _, _, layer in self.parts]
        self.cover = np.vstack([body_cover, head_cover, *part_covers])
        self.weave = np.vstack([form.weave, SPHERE[:, :2], *[0.2 * SPHERE[:, ::2]] * len(self.parts)])
        # The head, each part and the tail are tubes of the same size.
        tubes = [TUBE + len(self.rest) + i * len(SPHERE) for i in range(len(self.parts) + 2)]
        self.faces = np.vstack([mesh.headless, *tubes])
        self.below = (arms < 0.05) & (self.rest[:, 2] < form.joints[HIP, 2] + 0.25)
        self.half_width = self.rest[self.below & (self.rest[:, 2] > form.joints[HIP, 2]), 0].max()

    def at(self, gait: Gait, seconds: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Posed vertices (N, 3), cover (N, 8) and weave (N, 2), in tiles."""
        maps = pose(self.form.joints, gait, seconds=seconds, half_width=self.half_width)
        body = _skin(self.rest, self.mesh.weights, maps)
        head = (self.head + self.form.joints[HEAD]) @ maps[HEAD, :, :3].T + maps[HEAD, :, 3]
        parts = []
        for vertices, joint, _ in self.parts:
            turn, shift = maps[joint, :, :3], maps[joint, :, 3]
            if joint >= WRIST:  # a bag in the hand hangs plumb, however the arm turns
                parts.append(vertices + turn @ self.form.joints[joint] + shift)
            else:
                parts.append(vertices @ turn.T + shift)
        tail, cover, weave = _tail(body[self.below], self.form, self.outfit)
        weave = np.vstack([self.weave, weave]) / self.outfit.repeat
        return np.vstack([body, head, *parts, tail]), np.vstack([self.cover, cover]), weave
