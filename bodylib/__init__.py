"""Recognising people by body shape: the functions under the study's notebooks."""

import os

from bodylib.lazy import on_first_use

# Threads that spin as they wait starve each other when another program is busy. OpenMP reads this as torch loads.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

__version__ = "0.5.0"

_MODULES = {
    "cache.stages": ["crops_for", "embeddings", "load_crops", "match", "searches", "train"],
    "cache.store": ["stage"],
    "data.manifest": ["read_manifest"],
    "data.ratings": ["average_ratings"],
    "errors": ["InputError", "listing"],
    "explorer.portraits": ["save_portraits"],
    "formats.datasets": ["scan"],
    "formats.images": ["read_image"],
    "formats.scores.reading": ["read_scores"],
    "formats.surveys.form": ["rating_form"],
    "formats.surveys.reading": ["read_means", "read_ratings"],
    "formats.tables": ["write_table"],
    "metrics": ["Scores", "compare", "fuse"],
    "models.backbone": ["Trunk"],
    "models.network": ["Network"],
    "models.saving": ["save_model"],
    "papers.words": ["IdentityNet", "judge_claims"],
    "study.report": ["read_results"],
    "study.run": ["Run"],
    "training.batches": ["pair_batches"],
    "training.effort": ["Effort"],
    "training.hardware": ["choose_hardware"],
    "training.losses": ["pair_loss"],
    "training.recipe": ["Recipe"],
    "video.recordings": ["pictures_and_account", "to_pictures"],
    "views": ["percent", "say"],
    "workflows.describing": ["describe"],
    "workflows.embedding": ["embed_files"],
    "workflows.loading": ["load_model"],
    "workflows.rating": ["rate_people"],
    "workflows.testing": ["evaluate_model"],
    "workflows.training": ["train_model"],
}
__all__, __getattr__ = on_first_use(__name__, _MODULES)


def __dir__() -> list[str]:
    return __all__
