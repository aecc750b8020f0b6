"""Our own recipe."""

from bodylib.lazy import on_first_use

_MODULES = {
    "network": ["Whitening"],
    "training": [
        "CHANGED_CLOTHES",
        "IDEAS",
        "SAME_CLOTHES",
        "known",
        "lessons",
        "train_ours",
        "usual_ideas",
        "whitening_sample",
    ],
}
__all__, __getattr__ = on_first_use(__name__, _MODULES)
