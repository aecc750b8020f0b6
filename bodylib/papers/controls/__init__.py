"""What a model goes by, and for whom it errs."""

from bodylib.papers.controls.ablations import (
    colour_histograms,
    frame_counts,
    protocol_name,
    swapped,
    without_distractors,
)
from bodylib.papers.controls.painting import WHOLE, painted, possible
from bodylib.papers.controls.sheets import activation_sheet, painted_sheet
from bodylib.papers.controls.subgroups import errors_by, errors_by_group, errors_by_likeness, group_columns
