"""Figures, tables and sentences."""

from bodylib.views.curves import cmc_figure, learning_figure, open_set_figure, roc_figure, trend_figure
from bodylib.views.differences import correlations_figure, differences_figure, errors_figure
from bodylib.views.parts import parts_figure, parts_table
from bodylib.views.pictures import contact_sheet
from bodylib.views.text import (
    differences_table,
    metric_table,
    percent,
    rates_table,
    reasons,
    say,
    show,
    verdict,
    with_intervals,
)
