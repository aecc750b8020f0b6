"""Myers et al. 2023: body words as pre-training, and fusion."""

from bodylib.lazy import on_first_use

_MODULES = {
    "claims": ["judge_claims"],
    "figures": [
        "bottleneck_figure",
        "components_figure",
        "correlation_figure",
        "per_word_figure",
        "raters_figure",
        "raters_needed_figure",
    ],
    "networks": ["IdentityNet", "WordNet"],
    "training": ["train_core", "train_transfer", "word_loss"],
    "validation": ["validate_identity"],
}
__all__, __getattr__ = on_first_use(__name__, _MODULES)
