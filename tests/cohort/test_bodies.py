import anny
import numpy as np
import pandas as pd
import pytest

from bodylib.cohort.bodies import ADULT_AGES, body_mass_index, draw_body, shape_body
from bodylib.cohort.geometry import girth
from bodylib.cohort.mannequin import BONES, HEAD, load_mannequin
from bodylib.errors import InputError


@pytest.mark.parametrize("age", [0.5, 0.769, 0.9, float("nan")])
def test_only_adults_can_be_made(age):
    with pytest.raises(InputError, match="adults only"):
        shape_body(np.random.default_rng(0), sex="female", age=age, bmi=22)


def test_the_youngest_age_is_18_years_on_annys_scale():
    from anny.shape_distribution import SimpleShapeDistribution

    mapping = SimpleShapeDistribution(load_mannequin()[0]).morphological_age_mapping
    assert ADULT_AGES[0] >= np.interp(18, mapping.morphological_age_anchors, mapping.anny_age_anchors) - 1e-6


def test_drawn_bodies_have_adult_proportions():
    for number in range(20):
        body = draw_body(0, "rated", number)
        assert body.joints[HEAD, 2] / body.vertices[:, 2].max() > 0.9


@pytest.mark.parametrize("sex", ["female", "male"])
@pytest.mark.parametrize("bmi", [18, 27, 38])
def test_a_body_has_the_bmi_asked_for(sex, bmi):
    for seed in range(5):
        body = shape_body(np.random.default_rng(seed), sex=sex, age=0.8, bmi=bmi)
        assert body_mass_index(body.vertices, load_mannequin()[1]) == pytest.approx(bmi, abs=0.2)


def test_the_small_mesh_weighs_what_annys_does():
    model, mesh, _ = load_mannequin()
    full = model(phenotype_kwargs={"age": 0.8, "height": 0.37})["rest_vertices"]
    expected = anny.Anthropometry(model).bmi(full).item()
    assert body_mass_index(mesh.typical[: -len(BONES)], mesh) == pytest.approx(expected, rel=0.015)


def test_a_tape_spans_hollows():
    notched_square = np.array([(0, 0), (1, 0), (1, 1), (0.5, 0.5), (0, 1)])
    assert girth(notched_square) == pytest.approx(4, rel=0.01)


def test_sexes_are_equal_and_both_span_the_bmi_range(cohort):
    people = pd.read_csv(cohort / "rated.csv").merge(pd.read_csv(cohort / "measurements.csv"))
    assert people.sex.value_counts().to_dict() == {"female": 40, "male": 40}
    for _, group in people.groupby("sex"):
        assert 17.8 < group.bmi.min() < 19 and 37 < group.bmi.max() < 38.2
        assert group.stature.between(1.42, 2.02).all()
        assert group.build.nunique() == 4
    stature = people.groupby("sex").stature.mean()
    assert stature["male"] > stature["female"] + 0.05
