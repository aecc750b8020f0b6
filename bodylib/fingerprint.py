"""Hashes of values by their content, and of our functions by the code that they will really run."""

import dis
import hashlib
import mmap
import re
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache, cached_property, partial
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, GenericAlias, MethodType, ModuleType, UnionType
from typing import Any

import numpy as np
import pandas as pd

# Code that changes only with a release. Anyone else's may read files or settings of which we know nothing.
TRUSTED = {"PIL", "joblib", "numba", "numpy", "pandas", "scipy", "sklearn", "timm", "torch", "torchvision", "tqdm"}
TRUSTED |= {"charset_normalizer", "filelock", "safetensors", "typing_extensions", "yaml", *sys.stdlib_module_names}
_PLAIN = bool | int | float | str | bytes | np.generic | np.ufunc | np.dtype | slice | range | Enum
_PLAIN |= GenericAlias | UnionType | type(None) | type(...)


class UnknownCodeError(TypeError):
    """The value holds code or state that may change with no trace in a hash."""


def fingerprint(*values: Any) -> str:
    """A hash that changes whenever any of the values does, or any function, class or constant of ours that they use.

    Comments, docstrings and the wording of errors do not count. An object with a `cache_key` method is hashed by
    what that returns.
    """
    digest = hashlib.sha256()
    for piece in _pieces(values, {}):
        digest.update(f"{len(piece)}:".encode())
        digest.update(piece.encode() if isinstance(piece, str) else piece)
    return digest.hexdigest()[:24]


def fingerprint_if_known(*values: Any) -> str | None:
    try:
        return fingerprint(*values)
    except UnknownCodeError:
        return None


def _pieces(value: Any, seen: dict[int, Any]) -> Iterator[Any]:
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (f"{value.dtype}{value.shape}", _content(value))
    elif id(value) in seen:
        yield f"as number {seen[id(value)][0]}"
    else:
        if callable(value):  # code can refer to itself
            seen[id(value)] = len(seen), value
        parts = _parts(value)
        yield f"{len(parts)} parts"
        for part in parts:
            yield from _pieces(part, seen)


def _content(array: np.ndarray) -> bytes:
    """Crops are large, and serve many stages, so a whole mapped file is hashed once while it stays as it is."""
    whole = isinstance(array.base, mmap.mmap) and array.flags.c_contiguous
    if whole and isinstance(array, np.memmap) and array.mode == "r" and array.filename:
        status = Path(array.filename).stat()
        return _file_content(array.filename, array.offset, array.dtype, array.shape, status.st_ino, status.st_ctime_ns)
    return hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8)).digest()


@cache
def _file_content(path: str, offset: int, dtype: np.dtype, shape: tuple[int, ...], *version: int) -> bytes:
    return _content(np.asarray(np.memmap(path, dtype, "r", offset, shape)))


def _parts(value: Any) -> list[Any]:
    torch = sys.modules.get("torch")
    match value:
        case list() | tuple():
            return list(value)
        case dict():
            return sorted(value.items(), key=lambda item: repr(item[0]))
        case set() | frozenset():
            return sorted(map(fingerprint, value))
        case pd.DataFrame():
            return [list(value), pd.util.hash_pandas_object(value, index=False).to_numpy()]
        case re.Pattern():
            return [value.pattern, value.flags]
        case partial():
            return [value.func, value.args, value.keywords]
        case property():
            return [value.fget]
        case cached_property():
            return [value.func]
        case MethodType():
            return [value.__func__, value.__self__]
        case BuiltinFunctionType() | ModuleType():
            return [value.__name__]
        case FunctionType():
            return _function_parts(value)
        case type():
            return _class_parts(value)
    if torch and isinstance(value, torch.dtype | torch.device):
        return [str(value)]
    if torch and isinstance(value, torch.Tensor):
        flat = value.detach().cpu().contiguous().reshape(-1)
        return [str(value.dtype), tuple(value.shape), value.requires_grad, flat.view(torch.uint8).numpy()]
    if torch and isinstance(value, torch.nn.Module):
        state = {name: part for name, part in vars(value).items() if name not in ("training", "provenance")}
        return [type(value), list(value._modules), state]
    if _is_ours(type(value).__module__) and hasattr(value, "cache_key"):
        return [type(value), value.cache_key()]
    if hasattr(value, "__wrapped__"):  # by a cache, a compiler or classmethod
        return [type(value).__name__, value.__wrapped__]
    if hasattr(value, "__dict__"):
        return [type(value), vars(value)]
    raise UnknownCodeError(f"A {type(value).__name__} cannot be seen into.")


def _is_ours(module: str) -> bool:
    """Whether it is bodylib's, and not a trusted library's. Any other is unknown."""
    package = module.partition(".")[0]
    if package != "bodylib" and package not in TRUSTED:
        raise UnknownCodeError(f"The cache cannot tell when the code of {module} is edited.")
    return package == "bodylib"


def _function_parts(function: FunctionType) -> list[Any]:
    scope, enclosed = function.__globals__, [cell.cell_contents for cell in function.__closure__ or ()]
    if not _is_ours(scope.get("__name__", "")):
        return [function.__module__, function.__qualname__, enclosed]
    code, names = _instructions(function.__code__)
    used = [scope[name] for name in names if name in scope]
    for module in [each for each in used if isinstance(each, ModuleType) and each.__name__.startswith("bodylib")]:
        used += [vars(module)[name] for name in names if name in vars(module)]
    return [code, function.__defaults__, function.__kwdefaults__, enclosed, used]


def _class_parts(kind: type) -> list[Any]:
    if _is_ours(kind.__module__):
        members = {name: part for name, part in vars(kind).items() if callable(part) or not name.startswith("__")}
        members.pop("__annotate_func__", None)  # annotations shape no result
        made = ("__new__", *members["_fields"]) if "_fields" in members else ()  # by NamedTuple, from those
        return [kind.__name__, kind.__bases__, {name: part for name, part in members.items() if name not in made}]
    # A notebook may have replaced a layer's method. Libraries such as transformers only add theirs to the base class.
    if kind.__module__.startswith(("torch", "timm")) and kind.__name__ != "Module":
        for method in vars(kind).values():
            if isinstance(method, FunctionType):
                _is_ours(method.__globals__.get("__name__", ""))
    return [kind.__module__, kind.__qualname__, kind.__bases__]


@cache
def _instructions(code: CodeType) -> tuple[str, list[str]]:
    """The bytecode less its `raise` statements, with no line numbers; and the names that it uses."""
    every = [(step, step.positions or dis.Positions()) for step in dis.get_instructions(code)]
    raises = [(at.lineno, at.end_lineno) for step, at in every if step.opname == "RAISE_VARARGS"]
    wording = {line for first, last in raises if first and last for line in range(first, last + 1)}
    steps = [step for step, at in every if at.lineno not in wording and step.opname not in ("NOP", "EXTENDED_ARG")]
    text, names = [], []
    for step in steps:
        argument = step.argval
        if step.opname == "IMPORT_NAME" and argument.startswith("bodylib"):
            raise UnknownCodeError(f"{code.co_name} imports {argument} as it runs.")
        if isinstance(argument, CodeType):
            argument, inner = _instructions(argument)
            names += inner
        elif step.opcode in dis.hasjump:
            argument = sum(other.offset < step.argval for other in steps)
        elif step.opcode in dis.hasname:
            names.append(argument)
        text.append((step.opname, sorted(map(repr, argument)) if isinstance(argument, frozenset) else argument))
    return repr(text), list(dict.fromkeys(names))
