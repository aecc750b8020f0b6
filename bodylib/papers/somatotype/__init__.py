"""Danelakis and Theoharis: identification with a classifier, and verification with a Siamese network."""

from bodylib.papers.somatotype.enrolment import enrolled_splits, fewer_probes, some_people, strangers
from bodylib.papers.somatotype.factors import body_or_clothes
from bodylib.papers.somatotype.figures import views_figure
from bodylib.papers.somatotype.grids import VIEWS, clothing_split, pose_split, read_views
from bodylib.papers.somatotype.networks import Siamese
from bodylib.papers.somatotype.published import beside, real_sets, where_to_get
from bodylib.papers.somatotype.timing import machine, query_times
from bodylib.papers.somatotype.training import (
    THRESHOLD,
    class_scores,
    enrolled_trial,
    paper_recipe,
    part,
    train_inception,
    train_siamese,
    undertrained,
)
from bodylib.papers.somatotype.unified import build_unified, eligible, pool, read_unified, write_unified
