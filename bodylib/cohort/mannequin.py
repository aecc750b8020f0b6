"""The `anny` body model, cut down to the vertices and joints that a small picture can show."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

# anny's local changes, and the standard deviation with which each is drawn.
LOCAL_CHANGES = {
    "measure-shoulder-dist-incr": 0.4, "hip-scale-horiz-incr": 0.2, "measure-waist-circ-incr": 0.3,
    "torso-vshape-incr": 0.3, "measure-napetowaist-dist-incr": 0.25, "measure-upperleg-height-incr": 0.17,
    "measure-lowerleg-height-incr": 0.17, "measure-upperarm-length-incr": 0.2, "measure-lowerarm-length-incr": 0.2,
    "measure-thigh-circ-incr": 0.3, "measure-calf-circ-incr": 0.25, "measure-upperarm-circ-incr": 0.25,
    "measure-bust-circ-incr": 0.25, "measure-hips-circ-incr": 0.25, "buttocks-volume-incr": 0.35,
    "stomach-pregnant-incr": 0.08, "torso-scale-depth-incr": 0.2,
}  # fmt: skip
_LIMB_BONES = ["upperleg01", "lowerleg01", "foot", "clavicle", "upperarm01", "lowerarm01", "wrist"]
BONES = ["root", "spine03", "neck01", "head", *(f"{bone}.{side}" for bone in _LIMB_BONES for side in "LR")]
# A limb's joint is the left one, and the right one follows it.
PELVIS, CHEST, NECK, HEAD = range(4)
HIP, KNEE, ANKLE, COLLAR, SHOULDER, ELBOW, WRIST = range(4, 18, 2)
PARENTS = [PELVIS, PELVIS, CHEST, NECK, PELVIS, PELVIS, *range(HIP, ANKLE), CHEST, CHEST, *range(COLLAR, WRIST)]


@dataclass(frozen=True)
class Mesh:
    """What all bodies share."""

    faces: np.ndarray  # (F, 3), closed
    headless: np.ndarray  # (F', 3), the faces that are drawn
    weights: np.ndarray  # (V, 18), how far each vertex follows each joint
    neighbours: sparse.csr_array  # (V, V), averages over each vertex's triangles
    typical: np.ndarray  # (V + 18, 3), vertices and then joints of a middling adult

    def share(self, *limb_joints: int) -> np.ndarray:
        """(V,): the weight on these joints, left and right together."""
        return self.weights[:, [joint + side for joint in limb_joints for side in (0, 1)]].sum(1)


def _averaging(rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((1 / np.bincount(rows)[rows], (rows, columns)))


@cache
def load_mannequin() -> tuple[Any, Mesh, np.ndarray]:
    """The anny model, the small mesh, and its (1 + B, V + 18, 3) template and blend shapes."""
    import anny
    from anny.paths import get_anny_cache_path

    if not any(get_anny_cache_path().glob("*/build_compact_model_data_*")):
        print("Building the anny body model, once: about a minute, 2 GB of memory and 850 MB of cache.", flush=True)
    # "lbs" keeps anny from importing warp. Women of BMI 38 lie beyond its `weight` of 1, hence the extrapolation.
    model = anny.Anny(local_changes=list(LOCAL_CHANGES), skinning_method="lbs", extrapolate_phenotypes=True)
    owners: list[int] = []
    for label, parent in zip(model.bone_labels, model.bone_parents, strict=True):
        owners.append(BONES.index(label) if label in BONES else owners[parent])
    weights = model.dense_vertex_bone_weights.numpy() @ np.eye(len(BONES))[owners]

    # Merge the vertices in each 12 mm cell: most of anny's are in the face, fingers and toes.
    adult = model.get_phenotype_blendshape_coefficients(age=0.8, height=0.37)
    cell = np.where(weights[:, HEAD] > 0.9, 0.03, 0.012)[:, None]
    cells = np.hstack([np.floor(model.get_rest_vertices(adult)[0].numpy() / cell), cell])
    merged = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    merge = _averaging(merged, np.arange(len(merged)))
    faces = merged[model.faces.numpy()]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(1)]
    weights = merge @ weights

    kept = [model.bone_labels.index(bone) for bone in BONES]
    vertices = [model.template_vertices, *model.blendshapes]
    joints = [model.template_bone_heads, *model.bone_heads_blendshapes]
    shapes = np.stack([np.vstack([merge @ v.numpy(), j.numpy()[kept]]) for v, j in zip(vertices, joints, strict=True)])
    mesh = Mesh(
        faces=faces,
        headless=faces[weights[faces, HEAD].min(1) < 0.9],
        weights=weights,
        neighbours=_averaging(np.repeat(faces, 3, axis=1).ravel(), np.tile(faces, 3).ravel()),
        typical=shapes[0] + np.einsum("b,bvk->vk", adult[0].numpy(), shapes[1:]),
    )
    return model, mesh, shapes.astype(np.float32)
