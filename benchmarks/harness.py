"""What the benchmarks share: generated inputs, fresh processes, and tables of results."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from bodylib.cache.environment import processor
from bodylib.formats.tables import read_table, write_table

HERE = Path(__file__).resolve().parent
REPORTS, CPU = HERE.parent / "reports", f"{processor()}, {cpu_count()} cores"


def make_crops(path: Path, count: int, size: tuple[int, int]) -> str:
    """A file of random crops, uint8 (count, height, width, 3), written a block at a time."""
    block = np.random.default_rng(0).integers(256, size=(1000, *size, 3), dtype=np.uint8)
    crops = np.lib.format.open_memmap(path, "w+", np.uint8, (count, *size, 3))
    for start in range(0, count, len(block)):
        crops[start : start + len(block)] = block[: count - start]
    crops.flush()
    return str(path)


def fresh(module: str, function: str, *arguments: Any) -> dict[str, Any]:
    """Call a neighbour's function in a new Python. Under multiprocessing, a peer's workers would spawn, not fork."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        call = f"pathlib.Path({str(result)!r}).write_text(json.dumps({module}.{function}(*{arguments!r})))"
        code = f"import json, pathlib, sys; sys.path.insert(0, {str(HERE)!r}); import {module}; {call}"
        plain = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}  # as bodylib sets it
        subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL, env=plain)
        return json.loads(result.read_bytes())


def record(rows: list[dict[str, Any]], path: Path) -> None:
    """Print the rows, and put them in the table in place of those of the same cases."""
    new = pd.DataFrame(rows).map(lambda cell: float(f"{cell:.6g}") if isinstance(cell, float) else cell)
    print(new.dropna(axis=1, how="all").to_string(index=False), flush=True)
    old = read_table(path, required=["case"]) if path.exists() else new
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(pd.concat([new, old[~old["case"].isin(new["case"])]]).sort_values("case", kind="stable"), path)
