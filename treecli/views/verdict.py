"""What is said of scores, as plain strings that the terminal and the page both use."""

import re

import numpy as np

from treecli.analysis.summary import flagging
from treecli.model.model import Trained
from treecli.model.scores import ClassificationScores, RegressionScores, Scores
from treecli.views.nodes import rate_text
from treecli.words import exact_number, percent, short_number

HELD_OUT = {"test": "test", "cv": "cross-validated", "oob": "out-of-bag"}
_ID_ENDING = re.compile(r"(?<=\w)(?:[_ .-](?i:id|no|nr|num|number|key|code)|(?<=[a-z])I[dD])$")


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
        lines["Greedy tree"] = (
            f"{held_out[1].headline_name} {_headline_text(held_out[1], found.greedy_score)} {HELD_OUT[held_out[0]]}"
        )
        lines["Greedy tree"] += "" if found.greedy_auc is None else f", AUC {found.greedy_auc:.3f}"
    return lines


def baseline_text(model: Trained, scores: Scores, is_own: bool = False) -> str:
    """`is_own` if these are the held-out scores that the model keeps."""
    # A model with no fingerprints is from a release whose baseline knew all the rows.
    by_folds_of_time = is_own and model.report.time and "cv" in model.report.scores and model.report.fingerprints
    if isinstance(scores, RegressionScores):
        figure, guess = short_number(scores.baseline), "the median" if scores.metric == "mae" else "the mean"
    else:
        label = model.schema.classes[int(np.argmax(model.report.baseline))]
        figure, guess = percent(scores.baseline, 1), "the commonest class" if by_folds_of_time else label
    if by_folds_of_time:
        return f"{figure} by guessing {guess} of earlier rows"
    return f"{figure} by always guessing {guess}"


def question_answered(model: Trained) -> tuple[str, str]:
    """By the cautious score, and by the shuffled one."""
    found = model.report.found
    assert found
    if found.by == "time":
        return "for later rows", "for rows between those seen"
    if found.column is None:
        return "for a new row", "where copies of a row have been seen"
    noun = _ID_ENDING.sub("", found.column)
    return f"for a new {noun}", f"for {'an' if noun[0].lower() in 'aeio' else 'a'} {noun} already seen"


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
    train = model.report.scores["train"]
    name = train.headline_name[0].upper() + train.headline_name[1:]
    if not (held_out := model.report.held_out):
        return {name: "no held-out score", "": f"{headline(train)} on training rows"}
    kind, scores, shuffled = HELD_OUT[held_out[0]], held_out[1], model.report.scores.get("shuffled")
    kind, baseline = question_answered(model)[0] if shuffled else kind, baseline_text(model, scores, is_own=True)
    if isinstance(scores, ClassificationScores) and ranks_first(model, scores):
        auc = getattr(shuffled, "auc", None)
        return {
            "AUC": f"{scores.auc:.3f} {kind}, where 0.5 is chance",
            **({"": f"{auc:.3f} {question_answered(model)[1]}"} if auc is not None else {}),
            **_ranking_figures(model, scores),
            name: f"{headline(scores)}, against {baseline}",
        }
    return {
        name: f"{headline(scores)} {kind}{_also(scores)}",
        **({" ": f"{headline(shuffled)} {question_answered(model)[1]}{_also(shuffled)}"} if shuffled else {}),
        "": f"{headline(train)} on training rows, {baseline}",
    }


def _also(scores: Scores) -> str:
    second, figure = ("R2", scores.r2) if isinstance(scores, RegressionScores) else ("AUC", scores.auc)
    also = "" if figure is None else f", {second} {figure:.3f}"
    if isinstance(scores, RegressionScores):
        also += f", RMSE {short_number(scores.rmse)}" * (scores.metric == "mae")
        also += f", deviance {short_number(scores.deviance)}" * (scores.deviance is not None)
    return also


def score_figures(model: Trained, scores: Scores, is_own: bool = False) -> dict[str, str]:
    main = f"{headline(scores)}, against {baseline_text(model, scores, is_own)}"
    if isinstance(scores, RegressionScores):
        figures = {scores.headline_name: main}
        figures |= {"RMSE": short_number(scores.rmse)} if scores.metric == "mae" else {"MAE": short_number(scores.mae)}
        figures["R2"] = short_number(scores.r2, 3)
        if scores.deviance is not None:
            figures["Deviance"] = short_number(scores.deviance)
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
