"""Danelakis and Theoharis: identification with a classifier, and verification with a Siamese network."""

from bodylib.lazy import on_first_use

_MODULES = {
    "enrolment": [
        "enrolled_splits",
        "fewer_probes",
        "given_split",
        "pairable",
        "some_people",
        "some_pictures",
        "strangers",
    ],
    "factors": ["body_or_clothes", "factors_table"],
    "figures": ["grid_sheets", "views_figure"],
    "grids": ["VIEWS", "clothing_split", "labelled_grid", "lacking", "pose_split"],
    "networks": ["Classifier", "Siamese"],
    "published": ["beside", "real_sets", "where_to_get"],
    "results": ["THRESHOLD", "as_results", "grid_results"],
    "timing": ["machine", "query_times"],
    "training": [
        "class_scores",
        "effort",
        "paper_recipe",
        "train_inception",
        "train_siamese",
        "underfitted",
        "untrained_scores",
    ],
    "trials": ["enrolled_trial", "enrolled_trials", "part", "unseen_trials", "with_newcomers"],
    "unified": ["pool", "unified_counts", "unified_set", "unified_sources", "write_unified"],
}
__all__, __getattr__ = on_first_use(__name__, _MODULES)
