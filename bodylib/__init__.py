"""Recognising people by body shape: the functions under the study's notebooks."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `import bodylib` waits for neither pandas nor torch.
_HOMES = {
    "Scores": "metrics",
    "compare": "metrics",
    "fuse": "metrics",
    "read_scores": "metrics",
    "average_ratings": "data.ratings",
    "read_ratings": "data.ratings",
    "embed_files": "study.using",
    "load_model": "study.using",
    "read_image": "data.images",
    "read_manifest": "data.manifest",
    "scan": "data.readers",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bodylib' has no attribute {name!r}")
    return getattr(import_module(f"bodylib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
