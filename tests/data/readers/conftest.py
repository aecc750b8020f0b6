import warnings

import numpy as np
import pandas as pd
import pytest

from bodylib import Scores, scan
from bodylib.data.cards import protocol_of
from bodylib.data.manifest import join_manifests, write_manifest
from bodylib.metrics import templates


@pytest.fixture
def lay_out(tmp_path):
    """Makes empty files in a wrapper folder, among the strays that archives leave, and returns their folder."""

    def lay_out(names):
        home = tmp_path / "data" / "0001_c1_1 (download)"
        for name in names:
            path = home / name
            for each in path, path.with_name(f"._{path.name}"), home.parent / "__MACOSX" / name:
                each.parent.mkdir(parents=True, exist_ok=True)
                each.touch()
            path.with_name("Thumbs.db").touch()
        return home

    return lay_out


@pytest.fixture
def scanned(tmp_path):
    """The study's table after scanning, writing and reading, which must change nothing. Warnings are in `attrs`."""

    def scanned(kind, root=tmp_path / "data", **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            manifest = scan(kind, root, **options)
        write_manifest(manifest, tmp_path / "m.csv")
        table = join_manifests([tmp_path / "m.csv"])
        before, after = (each[list(manifest)].astype(object).fillna(np.nan) for each in (manifest, table))
        pd.testing.assert_frame_equal(before, after, check_dtype=False)
        table.attrs["said"] = "\n".join(str(warning.message) for warning in caught)
        return table

    return scanned


@pytest.fixture
def tried():
    """Each probe's rank, the gallery's size and the mAP under a protocol, where the gallery's first entry always
    scores highest and its last lowest. A probe without a mate has rank None."""

    def tried(table, name=""):
        protocol = protocol_of(table.attrs["card"], name)
        rows = protocol.select(table)
        sides = {"probe": protocol.probe, "train" if protocol.enrolled else "gallery": protocol.gallery}
        probes, gallery = (
            templates(np.empty((len(side), 0)), side, unit=unit)[1]
            for split, unit in sides.items()
            for side in [rows[rows["split"] == split]]
        )
        matrix = np.tile(-np.arange(len(gallery)), (len(probes), 1))
        scores = Scores(matrix, probes, gallery, exclude=protocol.exclude, require=protocol.require)
        return [None if np.isnan(rank) else rank for rank in scores.ranks], len(gallery), scores.value("mAP")

    return tried
