"""The .npz format of stored scores: float32 arrays, and the tables as JSON. docs/reference/metrics.md has it."""

import json
import re
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bodylib.errors import InputError, listing
from bodylib.files import replacing

VERSION = 1
_ABSOLUTE = re.compile(r"(?:~?/|[A-Za-z]:[/\\]|\\\\|file:/)\S")


def write(
    path: str | Path,
    arrays: dict[str, np.ndarray],
    probes: pd.DataFrame,
    gallery: pd.DataFrame,
    exclude: Sequence[str],
    require: Sequence[str],
) -> None:
    if Path(path).suffix.lower() != ".npz":
        raise InputError(f"{path}: stored scores need a name that ends in .npz")
    # Scores get shared, and an absolute path tells of its owner's disk.
    private = sorted((_paths(probes) | _paths(gallery)) - {"id", "identity", *exclude, *require})
    if private:
        warnings.warn(f"Columns of absolute paths are not stored with scores: {listing(private)}.", stacklevel=3)
        probes, gallery = (table.drop(columns=private, errors="ignore") for table in (probes, gallery))
    tables = {"probes": encode_table(probes), "gallery": encode_table(gallery)}
    header = {"exclude": list(exclude), "require": list(require), **tables}
    encoded = np.frombuffer(json.dumps(header, default=_plain).encode(), dtype=np.uint8)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as file:
        for name, array in {"version": np.array(VERSION), "header": encoded, **arrays}.items():
            member = zipfile.ZipInfo(f"{name}.npy")  # dated 1980, so that equal scores give equal bytes
            member.compress_type = zipfile.ZIP_DEFLATED if name == "header" else zipfile.ZIP_STORED
            with file.open(member, "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array, allow_pickle=False)


def unpack(held: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], pd.DataFrame, pd.DataFrame, list, list]:
    """What `write` was given, from the file's arrays."""
    try:
        if (version := int(held["version"])) == VERSION:
            header = json.loads(held["header"].tobytes())
            probes, gallery = decode_table(header["probes"]), decode_table(header["gallery"])
            kept = ["matrix"] if "matrix" in held else ["probe_vectors", "gallery_vectors"]
            arrays = {name: held[name].astype(np.float32, copy=False) for name in kept}
            return arrays, probes, gallery, header["exclude"], header["require"]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"it cannot be read as stored scores: {error}") from error
    raise InputError(f"it has format version {version}, and this bodylib reads version {VERSION}: upgrade bodylib")


def encode_table(table: pd.DataFrame) -> dict[str, Any]:
    """A table as data for JSON, which keeps `007` and `NA` as text and the order of categories."""
    return {str(name): _encode(table[name]) for name in table}


def decode_table(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: _decode(column) for name, column in columns.items()})


def _paths(table: pd.DataFrame) -> set[str]:
    texts = [name for name in table if table[name].dtype.kind == "O"]
    return {name for name in texts if any(_ABSOLUTE.match(str(value)) for value in table[name].tolist())}


def _encode(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = _encode(column.cat.categories.to_series())
        codes = column.cat.codes.tolist()
        return {"dtype": "category", "values": codes, "categories": categories, "ordered": bool(column.cat.ordered)}
    values = [None if missing else value for value, missing in zip(column.tolist(), column.isna(), strict=True)]
    return {"dtype": "str" if isinstance(column.dtype, pd.IntervalDtype) else str(column.dtype), "values": values}


def _decode(column: dict[str, Any]) -> pd.Series:
    if column["dtype"] == "category":
        categories = pd.Index(_decode(column["categories"]))
        return pd.Series(pd.Categorical.from_codes(column["values"], categories, ordered=column["ordered"]))
    return pd.Series([np.nan if value is None else value for value in column["values"]], dtype=column["dtype"])


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)
