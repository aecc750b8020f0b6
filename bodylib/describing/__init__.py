"""Body words from an image-text model: ratings with no raters, checks on them, and `describe`."""

from bodylib.lazy import on_first_use

_MODULES = {
    "describer": ["Describer", "fit_describer"],
    "image_text": ["ImageText"],
    "raters": ["BODY_WORDS", "labelling_model", "model_ratings", "two_looks"],
    "trust": [
        "ENOUGH",
        "TEST",
        "TRAINING",
        "TRUTH",
        "VALIDATION",
        "check",
        "rater_checks",
        "rendered_people",
        "sexes",
        "trusted",
    ],
}
__all__, __getattr__ = on_first_use(__name__, _MODULES)
