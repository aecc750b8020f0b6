"""What a model goes by, and for whom it errs."""

from bodylib.papers.controls.ablations import altered_crops, colour_histograms, masks_of, without_distractors
from bodylib.papers.controls.activations import activation_maps, heat
from bodylib.papers.controls.subgroups import errors_by, errors_by_likeness
