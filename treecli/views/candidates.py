"""What is said of the models that were tried, as plain strings that the terminal and the page both use."""

import math
from collections.abc import Iterator

from treecli.common.messages import percent, short_number, spell
from treecli.model.trained import Trained

_READABLE = {"tree": "A tree", "additive": "An additive model"}


def candidate_table(model: Trained) -> list[list[str]]:
    """The rows of the table of models tried, with its headings first."""
    has_classes = bool(model.schema.classes)
    accuracy = "balanced accuracy" if model.is_reweighted else "accuracy"
    return [
        ["model", f"held-out {model.objective.score_name}", *[accuracy] * has_classes, ""],
        *(
            [one.model, short_number(one.loss, 4), *[percent(one.accuracy, 1)] * has_classes, "← kept" * one.kept]
            for one in model.report.candidates
        ),
    ]


def candidate_remarks(model: Trained) -> list[str]:
    return [remark for remark in (_why_two_figures(model), *_readable_texts(model)) if remark]


def _why_two_figures(model: Trained) -> str | None:
    """A remark on why the winner's figure is not the model's own score, if it is not."""
    report, kept = model.report, next(one for one in model.report.candidates if one.kept)
    if not report.held_out or model.survival:  # whose score is no deviance
        return None
    if report.found or "test" in report.scores:
        rows = "rows held out at random" if report.found else "held-out training rows"
        return f"The choice was made on {rows}, so these figures differ from the model's score."
    scores = report.held_out[1]
    own = getattr(scores, "deviance", None) or scores.headline
    if math.isclose(kept.loss if kept.accuracy is None else kept.accuracy, own, rel_tol=1e-9):
        return None
    if report.out_of_core:
        return "The choice was made on other held-out rows than the score, so these figures differ from it."
    return (
        "The model's score differs from the winner's figure, which holds some luck: "
        "for the score, each fold's model was chosen on the other folds."
    )


def _readable_texts(model: Trained) -> Iterator[str]:
    """What each model that can be read gives up against the one that was kept."""
    kept = next(one for one in model.report.candidates if one.kept)
    if kept.model == "tree":
        yield "Nothing did better than a single tree, which you can read."
        return
    if kept.model == "additive":
        yield "Nothing did better than an additive model, which you can read."
    for one in (one for one in model.report.candidates if one.model in _READABLE and not one.kept):
        more = f"{percent(one.loss / kept.loss - 1, 1)} more" if kept.loss else "more"
        points = 100 * ((kept.accuracy or 0) - (one.accuracy or 0))
        accuracy = f" and {points:.1f} points less accuracy" if points >= 0.05 else ""
        loss = "loss" if model.schema.classes else model.objective.score_name
        yield f"{_READABLE[one.model]} that you can read ({spell('model', one.model)}) has {more} {loss}{accuracy}."
