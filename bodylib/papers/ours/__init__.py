"""Our own recipe."""

from bodylib.lazy import on_first_use

_MODULES = {
    "fitting": ["fit_branch", "occasion"],
    "discriminants": ["lda"],
    "network": ["blend", "reweighted"],
    "pictures": ["Pictures", "rated_like"],
    "stripes": ["Stripes"],
    "training": ["fine_tune", "guessing_loss", "joint_loss", "labelled", "with_head"],
}
__all__, __getattr__ = on_first_use(__name__, _MODULES)
