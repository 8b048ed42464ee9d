"""Warnings about a model or its scores, as plain text that the terminal, the page and JSON all use."""

from msgspec.structs import replace

from treecli.analysis.summary import never_predicted, shuffled_date
from treecli.common.messages import percent, quoted, rate_text, some, spell
from treecli.model.metrics.scores import ClassificationScores, Scores
from treecli.model.report import ModelWarning
from treecli.model.trained import Trained
from treecli.tasks.classification_wording import ranks_first
from treecli.views.score_wording import baseline_text, headline, held_out_name, question_answered


def warnings(model: Trained) -> list[ModelWarning]:
    found = stored_warnings(model)
    if model.report.pruning and model.ensemble.trees.leaf_count == 1 and not model.report.candidates:
        text = (
            "The tree is one leaf, since no question helped on held-out rows. "
            f"{spell('model', 'boost')} may find what one tree cannot."
        )
        found.append(ModelWarning("one_leaf", None, text))
    if held_out := model.report.held_out:
        # A fold's tree may answer a class that the final tree has no leaf for.
        found += score_warnings(model, held_out[1], by_leaves=model.ensemble.is_single_tree, is_own=True)
    if (date := shuffled_date(model)) is not None:
        text = (
            f"{quoted(date)} is a date, and scores on shuffled groups flatter a forecast. "
            f"Give later rows as {spell('test')} for an honest one."
        )
        found.append(ModelWarning("date", date, text))
    if model.is_reweighted:
        text = f"Probabilities are reweighted by {spell('class_weight', 'balanced')}, so they overstate rare classes."
        found.append(ModelWarning("reweighted", None, text))
    return found


def stored_warnings(model: Trained) -> list[ModelWarning]:
    """The warnings that `fit` found in the table, each with its cure."""
    cures = {
        "leak": " That usually means a leak. "
        f"If it is not known before the outcome, leave it out with {spell('ignore')}.",
        "copies": f" That can flatter the score: {spell('group_duplicates')} holds out equal rows together too.",
    }
    return [replace(one, text=one.text + cures.get(one.kind, "")) for one in model.report.warnings]


def score_warnings(model: Trained, scores: Scores, by_leaves: bool = False, is_own: bool = False) -> list[ModelWarning]:
    """Warnings that follow from scores. `is_own` if these are the held-out ones that the model keeps."""
    found, whom = [], f" {question_answered(model)[0]}" if is_own and model.report.found else ""
    if not scores.beats_baseline:
        ranking = " Nor does it rank the rows clearly better than chance." * ranks_first(model, scores)
        text = f"This model is no better than the baseline{whom}: {baseline_text(model, scores, is_own)}.{ranking}"
        found.append(ModelWarning("baseline", None, text))
    if not isinstance(scores, ClassificationScores) or not (never := never_predicted(model, scores, by_leaves)):
        return found
    if len(model.schema.classes) > 2:
        cure = "" if model.balances_classes else f" {spell('class_weight', 'balanced')} gives rare classes more say."
    elif model.decision.cutoff:
        cure = f" `evaluate {spell('thresholds')}` shows what other thresholds would do."
    else:
        cure = f" To flag the likeliest rows, give {spell('threshold', 'P')} or {_cost_ratio_text(never[0])}"
    return [
        *found,
        ModelWarning("never_predicted", None, f"It never predicts {some(never)}{whom * (not by_leaves)}.{cure}"),
    ]


def seen_rows_text(seen: float) -> str:
    return "these rows" if seen > 0.95 else f"about {percent(seen)} of these rows"


def seen_remarks(model: Trained, seen: object) -> list[str]:
    """If `seen` is a share above 0: that the given rows flatter the model, and how it does on others."""
    if not isinstance(seen, float) or not seen:
        return []
    remark = f"The model trained on {seen_rows_text(seen)}, so they flatter it."
    if not (held_out := model.report.held_out):
        return [f"{remark} It has no held-out score."]
    method, scores = held_out
    auc = f", and its AUC {scores.auc:.3f}" if isinstance(scores, ClassificationScores) and scores.auc else ""
    return [f"{remark} Its {held_out_name(model, method)} {scores.headline_name} is {headline(scores)}{auc}."]


def _cost_ratio_text(label: str) -> str:
    return f"{spell('cost_ratio', 'R')}, where one missed {quoted(label)} costs as much as R false alarms."


def cost_ratio_suggestion(model: Trained) -> str | None:
    """Advice on catching a rare class, unless a warning gives it already."""
    if not model.has_rare_class or model.decision.cutoff or model.balances_classes:
        return None
    held_out, rare = model.report.held_out, min(model.report.baseline)
    scores = held_out and held_out[1]
    if isinstance(scores, ClassificationScores) and never_predicted(model, scores, model.ensemble.is_single_tree):
        return None
    label = model.schema.classes[model.report.baseline.index(rare)]
    return f"Only {rate_text(rare)} of rows are {quoted(label)}. To catch more of them, give {_cost_ratio_text(label)}"


def group_suggestion(model: Trained) -> str | None:
    """Advice to hold out by a detected group, if the model asks which group a row is in."""
    found, features = model.report.found, model.schema.features
    if not found or found.by != "group" or all(features[at].name != found.column for at in model.used_features):
        return None
    return f"To fit a model that is meant {question_answered(model)[0]}, give {spell('group', found.column)}."
