"""What training and testing share: one split of a manifest, and a guard against testing on what was trained on."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from torch import nn

from bodylib.data.cards import protocol_of
from bodylib.data.crops import digests
from bodylib.data.manifest import join_manifests
from bodylib.data.splits import assign_splits
from bodylib.errors import InputError, listing
from bodylib.models.saving import provenance, remember

type Manifest = pd.DataFrame | str | Path
TEST_SHARE = 0.33


def split_manifest(manifest: Manifest, *, test_share: float) -> pd.DataFrame:
    """With its own split, or else one that is the same at every call, whatever the seed of training."""
    if isinstance(manifest, pd.DataFrame) and "card" not in manifest.attrs:
        warnings.warn("This table has no card in attrs['card'], so the default protocol applies.", stacklevel=3)
    table = join_manifests([manifest])
    if "split" not in table:
        drawn = f"{test_share:.0%} of its people (test_share) are drawn for the test, and the rest for training"
        warnings.warn(f"The manifest has no split, so {drawn}.", stacklevel=3)
    return assign_splits(table, protocol_of(table.attrs["card"]), test_share=test_share, seed=0)


def mark_trained(model: nn.Module, rows: pd.DataFrame, size: Sequence[int]) -> None:
    pictures = {*provenance(model).get("trained on", []), *(digest[:16] for digest in digests(rows))}
    remember(model, {"size": size, "trained on": sorted(pictures)})


def check_unseen(model: nn.Module, rows: pd.DataFrame) -> None:
    if trained := set(provenance(model).get("trained on", [])):
        seen = rows[[digest[:16] in trained for digest in digests(rows)]]
        if len(seen):
            raise InputError(
                f"The model was trained on test pictures: {seen['source'].iloc[0]}, row {listing(list(seen['line']))}. "
                "Test it on other people, such as those of its run's split.csv."
            )
