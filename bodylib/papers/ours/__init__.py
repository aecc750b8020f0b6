"""Our own recipe."""

from bodylib.papers.ours.network import Whitening
from bodylib.papers.ours.training import (
    CHANGED_CLOTHES,
    IDEAS,
    known,
    lessons,
    train_ours,
    usual_ideas,
    whitening_sample,
)
