"""Every test that a run gives a model. It is done where the model is added, as only that kernel may have its code."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from torch import nn

from bodylib.cache.stages import is_pairwise, match
from bodylib.errors import InputError
from bodylib.metrics import Scores
from bodylib.models.saving import size_of
from bodylib.papers.controls.ablations import frame_scores, part_scores, protocol_name
from bodylib.papers.controls.painting import WHOLE
from bodylib.workflows.inputs import check_unseen, mark_trained
from bodylib.workflows.testing import embed_trials

if TYPE_CHECKING:
    from bodylib.study.run import Run


def score_everywhere(
    run: Run, model: nn.Module, *, size: Sequence[int] | None, pairs: int, retrained: Mapping[str, nn.Module]
) -> dict[str, Scores]:
    """Its scores under each of the card's protocols, on the "validation" people, and under each control."""
    if not isinstance(model, nn.Module):
        raise InputError(f"A model is a torch.nn.Module, or a dict of Scores, not a {type(model).__name__}.")
    size, data, hardware = size_of(model, size), run.data, run.hardware
    manifest, rules = data.manifest, data.rules
    check_unseen(model, manifest[manifest["split"].isin(["probe"] if rules.enrolled else ["gallery", "probe"])])
    mark_trained(model, data.training, size)

    trials = data.tests() | {"validation": data.trial("validation")}
    for name, whole in list(trials.items()) if is_pairwise(model) else []:
        if (thinned := whole.within(pairs)) is None:
            run.note(f"Pairs, {name}", f"A pairwise network is not tested so, as that takes over {pairs:,} pairs.")
            del trials[name]
        elif (share := len(thinned.rows) / len(whole.rows)) < 1:
            run.note(
                f"Pairs, {name}", f"To keep within {pairs:,} pairs, a pairwise network sees {share:.0%} of frames."
            )
            trials[name] = thinned

    tests = {name: trial for name, trial in trials.items() if name != "validation"}
    vectors = embed_trials(model, tests, size, hardware) if tests else {}
    scores = {name: match(model, trial, vectors[name], hardware) for name, trial in tests.items()}
    if "validation" in trials:
        scores["validation"] = run.score(model, trials["validation"], size=size)
    if rules.name in tests:
        test, usual = tests[rules.name], vectors[rules.name]
        sample = data.control_sample(test)
        scores[protocol_name(WHOLE)] = match(model, sample, usual[test.rows.index.isin(sample.rows.index)], hardware)
        scores |= part_scores(model, retrained, sample, size, hardware) | frame_scores(model, test, usual, hardware)
    return scores
