"""`bodylib describe` and `bodylib rate`: words from an image-text model."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bodylib.errors import InputError
from bodylib.formats.scores.several_files import remarks
from bodylib.formats.tables import write_table
from bodylib.workflows.describing import describe
from bodylib.workflows.rating import rate_people

UNITS = "Model-labelled words, in standard deviations from the mean rendered adult. Compare only alike pictures."


def print_words(files: Sequence[str], *, out: Path | None, force: bool, **options: Any) -> None:
    """Every file that can be is described. If any cannot, it ends in an error."""
    _check_free(out, force)
    with remarks() as said:
        table = describe(files, **options).astype(float).round(2)
    print(UNITS, table.to_string(na_rep="–"), sep="\n")
    if out:
        write_table(table.reset_index().assign(source="model-labelled"), out)
    _warn(said)
    if failed := table.isna().all(axis=1).sum():
        raise InputError(f"{failed:,} of {len(table):,} files could not be described.")


def write_ratings(manifest: Path, *, out: Path, force: bool, **options: Any) -> None:
    _check_free(out, force)
    with remarks() as said:
        ratings = rate_people(manifest, **options)
    write_table(ratings, out)
    _warn(said)
    people, words = ratings[["identity", "word"]].nunique()
    print(f"Wrote {out}: model-labelled ratings of {people:,} people on {words:,} words.")


def _check_free(out: Path | None, force: bool) -> None:
    if out and out.exists() and not force:
        raise InputError(f"{out} exists. Choose another name, or replace it with --force.")


def _warn(said: Sequence[str]) -> None:
    for sentence in said:
        print(f"bodylib: {sentence}", file=sys.stderr)
