"""A notebook's cells: in its file, and as its kernel has run them."""

import ast
import json
import os
from pathlib import Path
from typing import Any

from bodylib.errors import InputError


def read_cells(path: Path, kind: str, tag: str = "") -> list[str]:
    """The source of each cell of this kind, "code" or "markdown", that is not empty."""
    try:
        cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == kind]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"Cannot read {path} as a notebook: {getattr(error, 'strerror', error)}.") from None
    sources = ["".join(cell["source"]).strip() for cell in cells if not tag or tag in cell["metadata"].get("tags", [])]
    return list(filter(None, sources))


def title_of(path: Path) -> str:
    headings = (line for cell in read_cells(path, "markdown") for line in cell.splitlines() if line.startswith("# "))
    return next(headings, path.stem).removeprefix("# ").strip()


def parsed(source: str) -> list[ast.stmt]:
    """A cell's statements, magics and all. One that is not Python has none: running it will say why."""
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        return ast.parse(TransformerManager().transform_cell(source)).body
    except SyntaxError:
        return []


def assigned(source: str) -> dict[str, Any]:
    """The names that a cell assigns, each with its value if that is a literal, and otherwise None."""
    found: dict[str, Any] = {}
    for line in parsed(source):
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value:
            target = line.targets[0] if isinstance(line, ast.Assign) else line.target
            names = [node.id for node in ast.walk(target) if isinstance(node, ast.Name)]
            try:
                value = ast.literal_eval(line.value) if isinstance(target, ast.Name) else None
            except ValueError, TypeError:
                value = None
            found |= dict.fromkeys(names, value)
    return found


def parameters(namespace: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """What the kernel's parameters cell assigned, and what papermill did in the cell after it, if it added one."""
    history = namespace.get("In", [])
    places = [at for at, cell in enumerate(history) if "run_dir" in cell and "run_dir" in assigned(cell)]
    if not places:
        return {}, None
    first, following = assigned(history[places[0]]), history[places[0] + 1 :][:1]
    injected = assigned(following[0]) if following and following[0].startswith("# Parameters\n") else None
    # A user's own cell may begin with papermill's comment too. Run twice, it assigns all of its names again.
    if injected is not None and ("BODYLIB_NOTEBOOK" in os.environ or first.keys() - injected.keys()):
        return first, injected
    return {name: value for at in places for name, value in assigned(history[at]).items()}, None


def body(path: Path) -> set[str]:
    """The code cells between the one that opens the run and the one that finishes it."""
    cells = read_cells(path, "code")
    opens = next((at for at, cell in enumerate(cells) if "Run(" in cell), -1)
    finishes = max((at for at, cell in enumerate(cells) if ".finish(" in cell), default=len(cells))
    return set(cells[opens + 1 : finishes])
