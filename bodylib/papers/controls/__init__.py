"""What a model goes by, and for whom it errs."""

from bodylib.papers.controls.ablations import colour_histograms, protocol_name, without_distractors
from bodylib.papers.controls.activations import activation_maps, heat
from bodylib.papers.controls.painting import WHOLE, painted, possible
from bodylib.papers.controls.subgroups import errors_by, errors_by_likeness
