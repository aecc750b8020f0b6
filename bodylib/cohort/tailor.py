"""Dressing a body. Clothes are the body's own surface, moved outwards, so no skin can show through them."""

from dataclasses import dataclass

import numpy as np

from bodylib.cohort.bodies import Body
from bodylib.cohort.geometry import hull_radius, normals_and_volume, ramp, reaches
from bodylib.cohort.mannequin import ANKLE, ELBOW, HEAD, HIP, KNEE, NECK, PELVIS, SHOULDER, WRIST, Mesh
from bodylib.cohort.outfits import COAT, LAYERS, SHOES, SKIN, TOP, TROUSERS, Outfit


@dataclass(frozen=True)
class Form:
    """A tailor's dummy: the slow part of dressing, done once a person. Arrays have a row a vertex."""

    joints: np.ndarray
    surface: np.ndarray  # the body without its fine anatomy
    normals: np.ndarray
    top_drape: np.ndarray  # (V, 3), the move to where a loose top hangs
    leg_drape: np.ndarray  # (V, 3), the move to a straight trouser leg
    arm: np.ndarray  # (V,), 0 on the trunk and at the shoulder, 1 at the wrist
    weave: np.ndarray  # (V, 2), metres around and along the cloth


def _smooth(values: np.ndarray, mesh: Mesh, passes: int) -> np.ndarray:
    for _ in range(passes):
        values = mesh.neighbours @ values
    return values


def _from_limb(points: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """(V, 3) level offsets from the line through a left limb's joints (lowest first), or from its mirror image."""
    x, y = (np.interp(points[:, 2], joints[:, 2], joints[:, k]) for k in (0, 1))
    return points - np.stack([np.sign(points[:, 0]) * x, y, points[:, 2]], 1)


def make_form(body: Body, mesh: Mesh) -> Form:
    joints, arms, hands = body.joints, mesh.share(SHOULDER, ELBOW, WRIST), mesh.share(WRIST)[:, None]
    surface = _smooth(body.vertices, mesh, 6)
    normals = normals_and_volume(surface, mesh.faces)[0]
    # Smoothing thins the limbs: give back what it took from each neighbourhood.
    surface += normals * _smooth(((body.vertices - surface) * normals).sum(1), mesh, 12)[:, None]
    surface += hands * (body.vertices - surface)
    # Toes melt into a shoe, and the neck closes inside the blank head that replaces the person's own.
    surface += mesh.share(ANKLE)[:, None] * (_smooth(surface, mesh, 16) - surface)
    surface += ramp(mesh.weights[:, [HEAD]], 0.2, 0.9) * (joints[HEAD] - surface)
    normals = _smooth(normals, mesh, 2)
    x, _, z = surface.T

    # A top spans the trunk's hollows and falls from the chest and the shoulder blades.
    trunk = (arms < 0.3) & (z > joints[HIP, 2] - 0.08) & (z < joints[SHOULDER, 2])
    centred = surface - (0, joints[HIP, 1] - 0.02, 0)
    reach = reaches(centred[trunk], joints[SHOULDER, 2], 0.025, 30, 0.1)
    radius = np.hypot(*centred[trunk, :2].T)[:, None]
    outwards = centred[trunk, :2] / radius
    level = np.rint((joints[SHOULDER, 2] - z[trunk]) / 0.025).astype(int)
    top_drape = np.zeros_like(surface)
    top_drape[trunk, :2] = outwards * np.clip(hull_radius(reach[level], outwards)[:, None] - radius, 0, 0.05)
    top_drape = _smooth(surface + top_drape, mesh, 4) - surface
    top_drape *= (ramp(z, joints[SHOULDER, 2], joints[SHOULDER, 2] - 0.1) * (1 - arms))[:, None]

    # A trouser leg is as wide at the knee and the ankle as at the calf.
    off_leg = _from_limb(surface, joints[[ANKLE, KNEE, HIP]])
    radius = np.linalg.norm(off_leg, axis=1)
    calf = radius[abs(z - 0.75 * joints[KNEE, 2]) < 0.04].mean()
    wanted = calf * np.interp(z, joints[[ANKLE, KNEE, HIP], 2], (0.95, 1.15, 1.5))
    leg_drape = off_leg * ((np.maximum(wanted / radius, 1) - 1) * mesh.share(HIP, KNEE))[:, None]

    def along(joint: int) -> np.ndarray:
        return np.linalg.norm(np.stack([abs(x), surface[:, 1], z], 1) - joints[joint], axis=1)

    arm = np.where(arms > 0.5, along(SHOULDER) / np.linalg.norm(joints[WRIST] - joints[SHOULDER]), 0)
    off_arm = _from_limb(surface, joints[[WRIST, ELBOW, SHOULDER]])
    on_sleeve = np.stack([0.05 * abs(np.arctan2(off_arm[:, 0], off_arm[:, 1])), -along(SHOULDER)], 1)
    weave = np.where(arms[:, None] > 0.5, on_sleeve, trunk_weave(centred))
    return Form(joints, surface, normals, top_drape, _smooth(leg_drape, mesh, 1), arm, weave)


def trunk_weave(centred: np.ndarray) -> np.ndarray:
    """(N, 2) cloth coordinates of points around the trunk's axis, mirrored so that there is no seam."""
    return np.stack([0.16 * abs(np.arctan2(centred[:, 0], centred[:, 1])), centred[:, 2]], 1)


def coat_front(points: np.ndarray, outfit: Outfit) -> np.ndarray:
    """(N,): metres from the gap down the front of a coat, for points around the trunk's axis."""
    return np.maximum(abs(points[:, 0]) - outfit.opening, points[:, 1])


def dress(form: Form, mesh: Mesh, outfit: Outfit) -> tuple[np.ndarray, np.ndarray]:
    """Rest vertices (V, 3), and cover (V, 8): metres inside each layer's edge, negative where it is absent."""
    z, joints = form.surface[:, 2], form.joints
    neckline = np.linalg.norm(form.surface - (joints[NECK] + (0, -0.015, 0.065)), axis=1) - 0.1
    hem = np.where(form.arm > 0, 1, z - joints[HIP, 2] - outfit.hem)
    cover = np.full((len(z), len(LAYERS)), -1.0)
    cover[:, SKIN] = 1
    cover[:, TROUSERS] = 0.02 - hem
    cover[:, TOP] = np.minimum(np.minimum(neckline, hem), 0.5 * (outfit.sleeve - form.arm))
    cover[:, SHOES] = joints[ANKLE, 2] + 0.01 - z
    if outfit.coat:
        cover[:, COAT] = np.minimum(cover[:, TOP], coat_front(form.surface - joints[PELVIS], outfit))

    top, shoes = ramp(cover[:, TOP], -0.01, 0.005), ramp(cover[:, SHOES], -0.02, 0)
    legs = ramp(hem, 0.005, -0.01) * (1 - shoes)
    leg_looseness = 0 if outfit.skirt else 0.35 + 0.65 * outfit.leg_looseness  # leggings go under a skirt
    # Cloth rests on the shoulders, and stands off the body lower down.
    padding = outfit.padding * (1 - 0.6 * form.arm.clip(max=1))  # a sleeve narrows to its cuff
    top_ease = (0.005 + 0.017 * outfit.top_looseness + padding) * (1 - 0.75 * ramp(form.normals[:, 2], 0.2, 0.9))
    ease = top * top_ease + legs * (0.002 + 0.008 * leg_looseness)
    folds = np.sin(form.surface @ outfit.folds.T) @ np.full(4, 0.0014) * (top + legs * leg_looseness)
    vertices = form.surface + form.normals * (ease + folds + 0.014 * shoes)[:, None]
    vertices += form.top_drape * (top * (0.85 + 0.15 * outfit.top_looseness))[:, None]
    return vertices + form.leg_drape * (legs * leg_looseness)[:, None], cover
