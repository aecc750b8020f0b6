"""Hashes of values by their content, and of our functions by their code."""

import ast
import dataclasses
import hashlib
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

PACKAGE = Path(__file__).parent
# Read at import, to match the code that this process runs.
SOURCES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        path,
        path.read_bytes(),
    )
    for path in PACKAGE.rglob("*.py")
}


def fingerprint(*values: Any) -> str:
    """A hash that changes whenever any of the values does. A value that it cannot see into is refused."""
    digest = hashlib.sha256()
    for piece in _pieces(values):
        digest.update(f"{len(piece)}:".encode())
        digest.update(piece.encode() if isinstance(piece, str) else piece)
    return digest.hexdigest()[:24]


def _pieces(value: Any) -> Iterator[Any]:
    if value is None or isinstance(value, bool | int | float | str | bytes | np.generic):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (f"{value.dtype}{value.shape}", np.ascontiguousarray(value).reshape(-1).view(np.uint8))
    elif isinstance(value, pd.DataFrame):
        yield from _pieces([list(value), pd.util.hash_pandas_object(value, index=False).to_numpy()])
    elif isinstance(value, dict):
        yield from _pieces(sorted(value.items()))
    elif isinstance(value, list | tuple):
        yield f"sequence of {len(value)}"
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, partial):
        yield from _pieces([value.func, value.args, value.keywords])
    elif isinstance(value, FunctionType | type) and value.__module__ in SOURCES and "<" not in value.__qualname__:
        yield from (value.__module__, value.__qualname__, *map(_code, sorted(_reached(value.__module__))))
    elif dataclasses.is_dataclass(value):
        yield from _pieces([type(value), vars(value)])
    elif "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module):
        weights = {name: tensor.cpu().numpy() for name, tensor in value.state_dict().items()}
        yield from _pieces(
            [type(value), repr(value), *(getattr(value, fact, None) for fact in ("labels", "size")), weights]
        )
    else:
        raise TypeError(f"{value!r} cannot key a cache: use plain data, or a function that bodylib defines.")


@cache
def _parsed(module: str) -> tuple[str, set[str]]:
    """A module's code without comments, docstrings or layout, and the modules of ours that it imports."""
    tree, names = ast.parse(SOURCES[module][1]), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
        elif isinstance(node, ast.ImportFrom):  # always absolute: the linter sees to that
            names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    return ast.dump(tree), names & SOURCES.keys()


def _reached(module: str) -> set[str]:
    found, fresh = set[str](), {module}
    while fresh:
        found |= fresh
        fresh = {name for each in fresh for name in _parsed(each)[1]} - found
    return found


def _code(module: str) -> str:
    path, source = SOURCES[module]
    if path.read_bytes() != source:
        raise RuntimeError(f"{module} was edited while Python ran. Restart the kernel, so that no result is stale.")
    return _parsed(module)[0]
