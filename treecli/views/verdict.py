"""What is said of scores, as plain strings that the terminal and the page both use."""

from treecli.analysis.summary import flagging, never_predicted, shuffled_date
from treecli.model.model import Trained
from treecli.model.scores import ClassificationScores, RegressionScores, Scores
from treecli.options import spell
from treecli.views.nodes import rate_text
from treecli.words import exact_number, percent, quoted, short_number, some

HELD_OUT = {"test": "test", "cv": "cross-validated", "oob": "out-of-bag"}


def headline(scores: Scores) -> str:
    return _headline_text(scores, scores.headline)


def _headline_text(like: Scores, figure: float) -> str:
    return short_number(figure) if isinstance(like, RegressionScores) else percent(figure, 1)


def lookahead_gain(model: Trained) -> dict[str, str]:
    if not (found := model.report.lookahead):
        return {}
    criterion = model.ensemble.criterion.name.replace("_", " ")
    change = found.impurity / found.greedy_impurity - 1 if found.greedy_impurity else float(found.impurity > 0)
    if abs(change) > 1e-9:
        gain = f"{percent(abs(change), 1)} {'less' if change < 0 else 'more'} {criterion} than the greedy tree"
    else:
        gain = f"the same {criterion} as the greedy tree"
    lines = {"Look-ahead": f"{gain} on training rows; {'proved' if found.optimal else 'not proved'} the least"}
    if found.greedy_score is not None and (held_out := model.report.held_out):
        name = "accuracy" if model.schema.classes else "RMSE"
        lines["Greedy tree"] = f"{name} {_headline_text(held_out[1], found.greedy_score)} {HELD_OUT[held_out[0]]}"
        lines["Greedy tree"] += "" if found.greedy_auc is None else f", AUC {found.greedy_auc:.3f}"
    return lines


def baseline_text(model: Trained, scores: Scores) -> str:
    if isinstance(scores, RegressionScores):
        return f"{short_number(scores.baseline)} by always guessing the mean"
    shares = model.report.baseline
    return f"{percent(scores.baseline, 1)} by always guessing {model.schema.classes[shares.index(max(shares))]}"


def ranks_first(model: Trained, scores: Scores) -> bool:
    """Whether accuracy would mislead: a rare class, or any tilt towards one, costs accuracy however good the model."""
    return isinstance(scores, ClassificationScores) and scores.auc is not None and model.seeks_positives


def _ranking_figures(model: Trained, scores: ClassificationScores) -> dict[str, str]:
    found, positives = {}, f"all {model.schema.target.name} = {scores.positive}"
    if scores.lift and (first := scores.lift[0]).lift is not None:
        found["Lift"] = f"{first.lift:.1f}×: the likeliest tenth holds {percent(first.captured)} of {positives}"
    if scores.threshold is not None:
        ratio = model.decision.cost_ratio if model.decision.threshold == scores.threshold else None
        cause = f" (a miss costs {exact_number(ratio)} false alarms)" if ratio else ""
        flagged, precision, recall = map(rate_text, flagging(scores))
        found["Threshold"] = f"{short_number(scores.threshold, 3)} for {scores.positive}{cause}"
        found["Flags"] = f"{flagged} of rows, catching {recall} of the cases; {precision} of flags are right"
    return found


def summary_scores(model: Trained) -> dict[str, str]:
    """The leading figure first."""
    if "train" not in model.report.scores:
        return {}
    train, name = model.report.scores["train"], "Accuracy" if model.schema.classes else "RMSE"
    if not (held_out := model.report.held_out):
        return {name: "no held-out score", "": f"{headline(train)} on training rows"}
    kind, scores = HELD_OUT[held_out[0]], held_out[1]
    if isinstance(scores, ClassificationScores) and ranks_first(model, scores):
        return {
            "AUC": f"{scores.auc:.3f} {kind}, where 0.5 is chance",
            **_ranking_figures(model, scores),
            name: f"{headline(scores)}, against {baseline_text(model, scores)}",
        }
    second, figure = ("R2", scores.r2) if isinstance(scores, RegressionScores) else ("AUC", scores.auc)
    also = "" if figure is None else f", {second} {figure:.3f}"
    if isinstance(scores, RegressionScores) and model.report.options.criterion == "absolute_error":
        also += f", MAE {short_number(scores.mae)}"
    return {
        name: f"{headline(scores)} {kind}{also}",
        "": f"{headline(train)} on training rows, {baseline_text(model, scores)}",
    }


def score_figures(model: Trained, scores: Scores) -> dict[str, str]:
    main = f"{headline(scores)}, against {baseline_text(model, scores)}"
    if isinstance(scores, RegressionScores):
        figures = {"RMSE": main, "MAE": short_number(scores.mae), "R2": short_number(scores.r2, 3)}
        if scores.mape is not None:
            figures["MAPE"] = percent(scores.mape, 1)
        if scores.bias is not None:
            figures["Bias"] = f"{short_number(scores.bias, 3)}, as predicted minus true"
        return figures
    answers = {
        "Accuracy": main,
        "Balanced accuracy": percent(scores.balanced_accuracy, 1),
        "Macro F1": short_number(scores.macro_f1, 3),
        "Log loss": short_number(scores.log_loss, 3),
    }
    if scores.positive is None:
        return answers
    if scores.brier is not None:
        answers["Brier score"] = short_number(scores.brier, 3)
    order = {
        "AUC": "n/a" if scores.auc is None else f"{scores.auc:.3f}",
        "Average precision": f"{short_number(scores.average_precision, 3)} for {scores.positive}",
        **_ranking_figures(model, scores),
    }
    return order | answers if ranks_first(model, scores) else answers | order


def score_warnings(model: Trained, scores: Scores, by_leaves: bool = False) -> list[str]:
    found = []
    if not scores.beats_baseline:
        ranking = " Nor does it rank the rows clearly better than chance." * ranks_first(model, scores)
        found.append(f"This model is no better than the baseline: {baseline_text(model, scores)}.{ranking}")
    if not isinstance(scores, ClassificationScores) or not (never := never_predicted(model, scores, by_leaves)):
        return found
    if len(model.schema.classes) > 2:
        cure = f"{spell('class_weight', 'balanced')} gives rare classes more say."
    elif model.decision.cutoff:
        cure = f"`evaluate {spell('thresholds')}` shows what other thresholds would do."
    else:
        cure = f"To flag the likeliest rows, give {spell('threshold', 'P')} or {_cost_ratio_text(never[0])}"
    return [*found, f"It never predicts {some(never)}. {cure}"]


def _cost_ratio_text(label: str) -> str:
    return f"{spell('cost_ratio', 'R')}, where one missed {quoted(label)} costs as much as R false alarms."


def cost_ratio_suggestion(model: Trained) -> str | None:
    """Unless a warning makes it already."""
    if not model.has_rare_class or model.decision.cutoff or model.is_reweighted:
        return None
    held_out, rare = model.report.held_out, min(model.report.baseline)
    scores = held_out and held_out[1]
    if isinstance(scores, ClassificationScores) and never_predicted(model, scores, model.ensemble.is_single_tree):
        return None
    label = model.schema.classes[model.report.baseline.index(rare)]
    return f"Only {rate_text(rare)} of rows are {quoted(label)}. To catch more of them, give {_cost_ratio_text(label)}"


def warnings(model: Trained) -> list[str]:
    found = []
    if held_out := model.report.held_out:
        # A fold's tree may answer a class that the final tree has no leaf for.
        found += score_warnings(model, held_out[1], by_leaves=model.ensemble.is_single_tree)
        if (date := shuffled_date(model)) is not None:
            options = model.report.options
            cure = (
                f"later rows as {spell('test')}" if options.group or options.group_duplicates else spell("time", date)
            )
            found.append(
                f"{quoted(date)} is a date, and scores on shuffled rows flatter a forecast. "
                f"Give {cure} for an honest one."
            )
    if model.is_reweighted:
        instead = f" {spell('cost_ratio')} in its place keeps them true." * (len(model.schema.classes) == 2)
        found.append(
            f"Probabilities are reweighted by {spell('class_weight', 'balanced')}, so they overstate rare classes."
            + instead
        )
    return found
