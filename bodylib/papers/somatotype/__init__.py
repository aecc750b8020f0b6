"""Danelakis and Theoharis: identification with a classifier, and verification with a Siamese network."""

from bodylib.lazy import on_first_use

_MODULES = {
    "enrolment": ["enrolled_splits", "fewer_probes", "some_people", "strangers"],
    "factors": ["body_or_clothes"],
    "figures": ["views_figure"],
    "grids": ["VIEWS", "clothing_split", "pose_split", "read_views"],
    "networks": ["Siamese"],
    "published": ["beside", "real_sets", "where_to_get"],
    "timing": ["machine", "query_times"],
    "training": [
        "THRESHOLD",
        "class_scores",
        "effort",
        "enrolled_trial",
        "paper_recipe",
        "part",
        "train_inception",
        "train_siamese",
        "underfitted",
        "untrained_scores",
    ],
    "unified": ["build_unified", "eligible", "pool", "read_unified", "write_unified"],
}
__all__, __getattr__ = on_first_use(__name__, _MODULES)
