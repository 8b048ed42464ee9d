"""What is said of scores, as plain strings that the terminal and the page both use."""

import re

from treecli.common.messages import percent
from treecli.model.metrics.scores import ClassificationScores, Scores
from treecli.model.report import ScoredRows
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.classification_wording import ranking_figures, ranks_first

_HELD_OUT = {"test": "test", "cv": "cross-validated", "oob": "out-of-bag"}
_ID_ENDING = re.compile(r"(?<=\w)(?:[_ .-](?i:id|no|nr|num|number|key|code)|(?<=[a-z])I[dD])$")


def headline(scores: Scores) -> str:
    return task_of(scores).wording.headline(scores.headline)


def held_out_name(model: Trained, rows: ScoredRows) -> str:
    """Such as `cross-validated`, which a single fold is not."""
    folds = found.folds if (found := model.report.found) else model.report.options.cv
    return "held-out" if rows == "cv" and (folds == 1 or model.report.out_of_core) else _HELD_OUT[rows]


def lookahead_gain(model: Trained) -> dict[str, str]:
    if not (found := model.report.lookahead):
        return {}
    criterion = model.ensemble.objective.name.replace("_", " ")
    change = found.impurity / found.greedy_impurity - 1 if found.greedy_impurity else float(found.impurity > 0)
    if abs(change) > 1e-9:
        gain = f"{percent(abs(change), 1)} {'less' if change < 0 else 'more'} {criterion} than the greedy tree"
    else:
        gain = f"the same {criterion} as the greedy tree"
    lines = {"Look-ahead": f"{gain} on training rows; {'proved' if found.optimal else 'not proved'} the least"}
    if found.greedy_score is not None and (held_out := model.report.held_out):
        figure = task_of(model.schema).wording.headline(found.greedy_score)
        lines["Greedy tree"] = f"{held_out[1].headline_name} {figure} {held_out_name(model, held_out[0])}"
        lines["Greedy tree"] += "" if found.greedy_auc is None else f", AUC {found.greedy_auc:.3f}"
    return lines


def baseline_text(model: Trained, scores: Scores, is_own: bool = False) -> str:
    """The baseline's score and what it guesses. `is_own` if these are the held-out scores that the model keeps."""
    # A model with no fingerprints is from a release whose baseline knew all the rows.
    by_folds_of_time = is_own and model.report.time and "cv" in model.report.scores and model.report.fingerprints
    wording = task_of(scores).wording
    figure, guess = wording.headline(scores.baseline), wording.guess(model, scores, bool(by_folds_of_time))
    if by_folds_of_time:
        return f"{figure} by guessing {guess} of earlier rows"
    return f"{figure} by always guessing {guess}"


def question_answered(model: Trained) -> tuple[str, str]:
    """What the strict score is the answer to, such as `for later rows`, and what the shuffled one is."""
    found = model.report.found
    assert found
    if found.by == "time":
        return "for later rows", "for rows between those seen"
    if found.column is None:
        return "for a new row", "where copies of a row have been seen"
    noun = _ID_ENDING.sub("", found.column)
    return f"for a new {noun}", f"for {'an' if noun[0].lower() in 'aeio' else 'a'} {noun} already seen"


def summary_scores(model: Trained) -> dict[str, str]:
    """The scores in `fit`'s summary, by label, with the leading figure first."""
    if "train" not in model.report.scores:
        return {}
    train = model.report.scores["train"]
    name = train.headline_name[0].upper() + train.headline_name[1:]
    if not (held_out := model.report.held_out):
        return {name: "no held-out score", "": f"{headline(train)} on training rows"}
    kind, scores, shuffled = held_out_name(model, held_out[0]), held_out[1], model.report.scores.get("shuffled")
    kind, baseline = question_answered(model)[0] if shuffled else kind, baseline_text(model, scores, is_own=True)
    if isinstance(scores, ClassificationScores) and ranks_first(model, scores):
        auc = getattr(shuffled, "auc", None)
        return {
            "AUC": f"{scores.auc:.3f} {kind}, where 0.5 is chance",
            **({"": f"{auc:.3f} {question_answered(model)[1]}"} if auc is not None else {}),
            **ranking_figures(model, scores),
            name: f"{headline(scores)}, against {baseline}",
        }
    also = task_of(scores).wording.side_figures
    return {
        name: f"{headline(scores)} {kind}{also(scores)}",
        **({" ": f"{headline(shuffled)} {question_answered(model)[1]}{also(shuffled)}"} if shuffled else {}),
        "": f"{headline(train)} on training rows, {baseline}",
    }


def score_figures(model: Trained, scores: Scores, is_own: bool = False) -> dict[str, str]:
    main = f"{headline(scores)}, against {baseline_text(model, scores, is_own)}"
    return task_of(scores).wording.all_figures(model, scores, main)
