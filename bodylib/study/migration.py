"""Reading a `run.json` of format 1, whose records list no models."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from bodylib.formats.tables import read_table

# The first page took these tables from their files.
_HEADLINE = {
    "tables/identification.csv": "The test people, % (95% interval)",
    "tables/claims.csv": "The paper's claims",
}


def from_format_1(run: dict[str, Any], folder: Path, pages: list[str]) -> dict[str, Any]:
    records = run["notebooks"].values()
    data: dict[str, Any] = next((record["data"] for record in records if "data" in record), {})
    if data:
        facts = json.loads((folder / "identity-data.json").read_bytes())
        data["protocols"] = [protocol["name"] for protocol in [facts["protocol"], *facts.get("others", [])]]
        data["dataset"] = data["identity"].removesuffix(" (synthetic)")
    first, *rest = data.get("protocols", [""])
    places = {"scores": first, "scores/validation": "validation"}
    places |= {f"scores/protocol-{number}": name for number, name in enumerate(rest, 2)}

    for record in records:
        named, models = record.get("models", {}), dict[str, Any]()
        for file in map(PurePosixPath, record["wrote"]):
            name = named.get(str(file), file.stem)
            if file.suffix == ".npz" and str(file.parent) in places:
                models.setdefault(name, {}).setdefault("scores", {})[places[str(file.parent)]] = str(file)
            elif file.name == f"{name}.json" == str(file) and not name.endswith(("-data", "enrolments")):
                models.setdefault(name, {})["about"] = str(file)
            elif str(file) in _HEADLINE and (folder / file).exists():
                table = read_table(folder / file, required=[])
                stored = {"columns": list(table), "data": table.to_numpy().tolist()}
                record.setdefault("tables", {})[_HEADLINE[str(file)]] = stored
        if "fused" in models and "fused" not in record["parameters"].get("files", []):
            read = [file.stem for file in map(PurePosixPath, record["read"]) if file.match("scores/*.npz")]
            models["fused"]["fuses"] = list(named.values())[:-1] if named else list(dict.fromkeys(read))
        record |= {"models": models, "tables": record.get("tables", {}), "given": list(record["parameters"])}
    return run | {"format": 2, "pages": dict.fromkeys(pages)}
