"""What is said of the models that were tried, as plain strings that the terminal and the page both use."""

from treecli.model.model import Trained
from treecli.options import spell
from treecli.words import percent, short_number

_LOSS_NAMES = {"squared_error": "RMSE", "absolute_error": "MAE", "poisson": "deviance"}


def _loss_name(model: Trained) -> str:
    return _LOSS_NAMES.get(str(model.report.options.criterion), "Brier loss")


def candidate_table(model: Trained) -> list[list[str]]:
    """The headings first."""
    has_classes = bool(model.schema.classes)
    accuracy = "balanced accuracy" if model.is_reweighted else "accuracy"
    return [
        ["model", f"held-out {_loss_name(model)}", *[accuracy] * has_classes, ""],
        *(
            [one.model, short_number(one.loss, 4), *[percent(one.accuracy, 1)] * has_classes, "← kept" * one.kept]
            for one in model.report.candidates
        ),
    ]


def readable_text(model: Trained) -> str | None:
    """What a single tree gives up against the model that was kept."""
    kept = next(one for one in model.report.candidates if one.kept)
    tree = next((one for one in model.report.candidates if one.model == "tree"), None)
    if tree is None:
        return None
    if tree is kept:
        return "Nothing did better than a single tree, which you can read."
    more = f"{percent(tree.loss / kept.loss - 1, 1)} more" if kept.loss else "more"
    points = 100 * ((kept.accuracy or 0) - (tree.accuracy or 0))
    accuracy = f" and {points:.1f} points less accuracy" if points >= 0.05 else ""
    loss = "loss" if model.schema.classes else _loss_name(model)
    return f"A tree that you can read ({spell('model', 'tree')}) has {more} {loss}{accuracy}."
