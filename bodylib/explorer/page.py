"""The curves of the explorer that needs no kernel."""

from typing import Any

from bodylib.explorer.subsets import MAX_RANK, panel_masks
from bodylib.metrics import Scores
from bodylib.views.theme import colours


def page_curves(models: dict[str, Scores], *, by: str | None, resamples: int) -> dict[str, Any]:
    """Each model's colour, and its CMC for all the probes and for each condition, distance and value of `by`."""
    models, panels = {name: scores for name, scores in models.items() if len(scores.probes)}, dict[tuple, list]()
    for name, scores in models.items():
        probes, parts = scores.probes, {("", "all"): scores}
        for column in (by or "", "condition", "distance_m"):
            if column in probes and column not in ("id", "identity", "name") and 1 < probes[column].nunique() <= 60:
                _, *groups = panel_masks(probes, column).items()
                parts |= {(column, group): scores.select(mask) for group, mask in groups}
        for key, part in parts.items():
            if (counts := part.counts())["mated"]:
                curve = part.cmc(resamples, min(MAX_RANK, len(part.gallery))).round(6).to_dict("list")
                panels.setdefault(key, []).append({"model": name, "counts": counts, "curve": curve})
    listed = [{"by": column, "group": group, "models": curves} for (column, group), curves in panels.items()]
    return {"colours": list(colours(models).items()) if listed else [], "panels": listed}
