"""Drawing an adult body of a given sex and BMI."""

from dataclasses import dataclass

import numpy as np

from bodylib.cohort.geometry import normals_and_volume
from bodylib.cohort.mannequin import BONES, LOCAL_CHANGES, Mesh, load_mannequin
from bodylib.cohort.streams import stream
from bodylib.errors import InputError

ADULT_AGES = (0.77, 0.83)  # 18 to 64 years on anny's scale, whose default of 0.5 is a child
BMI_RANGE = (18.0, 38.0)
DENSITY = 980.0  # kg a cubic metre, as anny has it


@dataclass(frozen=True)
class Body:
    """A body in the rest pose, with its soles at z = 0."""

    sex: str
    vertices: np.ndarray  # (V, 3)
    joints: np.ndarray  # (18, 3)


def body_mass_index(vertices: np.ndarray, mesh: Mesh) -> float:
    return float(DENSITY * normals_and_volume(vertices, mesh.faces)[1] / np.ptp(vertices[:, 2]) ** 2)


def draw_body(seed: int, group: str, number: int) -> Body:
    """Sexes alternate, and golden-ratio steps spread each one's BMI evenly however many people there are."""
    rng = stream(seed, group, number, "body")
    sex = ("female", "male")[number % 2]
    place = (stream(seed, group, sex).random() + number // 2 * (5**0.5 - 1) / 2) % 1
    return shape_body(rng, sex=sex, age=rng.uniform(0.775, 0.825), bmi=float(np.interp(place, (0, 1), BMI_RANGE)))


def shape_body(rng: np.random.Generator, *, sex: str, age: float, bmi: float) -> Body:
    """Draw a frame, then put flesh on it until it has this BMI. `age` is on anny's scale."""
    if not ADULT_AGES[0] <= age <= ADULT_AGES[1]:
        raise InputError(f"The cohort holds adults only: age must lie in {ADULT_AGES} on anny's scale, not {age}.")
    model, mesh, shapes = load_mannequin()

    def normal(deviation: float) -> float:
        return float(deviation * np.clip(rng.normal(), -2.2, 2.2))

    # Five versions of the person, thinnest first. anny is only very thin or very heavy when its muscle is low.
    muscle = rng.uniform(0.3, 0.9)
    local = {name: np.full(5, normal(deviation)) for name, deviation in LOCAL_CHANGES.items()}
    for limb in ("thigh", "calf", "upperarm"):
        local[f"measure-{limb}-circ-incr"] += (-0.1, 0, 0.2, 0.35, 0.5)
    coefficients = model.get_phenotype_blendshape_coefficients(
        gender=float(sex == "female"),
        age=age,
        height=0.37 + normal(0.06),
        proportions=0.5 + normal(0.2),
        weight=np.array([-0.3, 0.3, 0.85, 1.05, 1.6]),
        muscle=muscle * np.array([0.1, 0.9, 1, 0.35, 0.1]),
        local_changes=local,
    )
    versions = shapes[0] + np.einsum("nb,bvk->nvk", coefficients.numpy().astype(np.float32), shapes[1:]).astype(float)

    def bmi_of(points: np.ndarray) -> float:
        return body_mass_index(points[: -len(BONES)], mesh)

    above = next((i for i in range(1, 4) if bmi_of(versions[i]) >= bmi), 4)
    thin, heavy = versions[above - 1], versions[above]
    mixes = np.linspace(0, 1, 4)
    mix = np.interp(bmi, [bmi_of(thin + m * (heavy - thin)) for m in mixes], mixes)
    points = thin + mix * (heavy - thin)
    points[:, 2] -= points[:, 2].min()
    return Body(sex, points[: -len(BONES)], points[-len(BONES) :])
