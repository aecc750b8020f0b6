"""The synthetic cohort: rendered people whose body shape is all that carries over between their outfits."""

from bodylib.cohort.optics import distance_table
from bodylib.cohort.realism import REALISM
from bodylib.cohort.render import render_cohort, render_grid
from bodylib.cohort.words import OPINION_WORDS, WORDS

__all__ = ["OPINION_WORDS", "REALISM", "WORDS", "distance_table", "render_cohort", "render_grid"]
