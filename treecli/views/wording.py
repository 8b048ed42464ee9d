"""What is said of a model and its scores, as plain strings that the terminal and the page both use."""

from treecli.analysis.summary import never_predicted, shuffled_date, summarise
from treecli.model.model import Trained
from treecli.model.report import ScoredRows
from treecli.model.scores import ClassificationScores, RegressionScores, Scores
from treecli.options import spell
from treecli.words import counted, percent, quoted, short_number, some

LARGEST_MATRIX = 12  # with more classes, a list of mistakes reads better

_HELD_OUT: dict[ScoredRows, str] = {"test": "test", "cv": "cross-validated", "oob": "out-of-bag"}


def title(model: Trained) -> str:
    ensemble = model.ensemble
    kind = "tree" if ensemble.is_single_tree else f"{ensemble.kind} of {counted(len(ensemble.trees), 'tree')}"
    return f"{model.schema.task.capitalize()} {kind} for {model.schema.target.name}"


def facts(model: Trained) -> dict[str, str]:
    summary, schema, options = summarise(model), model.schema, model.report.options
    data = [counted(summary.rows, "row"), counted(len(schema.columns), "column")]
    if parts := len(schema.features) - len(schema.columns):
        data[-1] += f" and {counted(parts, 'date part')}"
    if schema.classes:
        data.append(counted(len(schema.classes), "class", "classes"))
    if schema.weight:
        data.append(f"weighted by {schema.weight.name}")
    size = f"{counted(summary.leaves, 'leaf', 'leaves')}, depth {summary.depth}"
    if model.report.pruning:
        size += f", pruned from {model.report.pruning[-1].leaves:,} by cross-validation"
    found = {"Trained on": ", ".join(data), "Size": size}
    if options.max_features:
        found["Settings"] = (
            f"{spell('max_features', options.max_features)} {spell('min_samples_leaf', options.min_samples_leaf)}"
        )
    if held_out := _held_out_rows(model):
        found["Held out"] = held_out
    if left_out := model.report.left_out:
        reasons = dict.fromkeys(left_out.values())
        found["Left out"] = "; ".join(
            f"{some([name for name in left_out if left_out[name] == why])} ({why})" for why in reasons
        )
    return found


def _held_out_rows(model: Trained) -> str | None:
    options, scores = model.report.options, model.report.scores
    groups = " and of ".join(filter(None, [options.group, "equal rows" if options.group_duplicates else None]))
    dealt = f"whole groups of {groups}" if groups else "rows at random"
    if "test" in scores:
        rows = counted(scores["test"].rows, "row")
        if not options.test_size:
            return f"{rows} given to test on"
        if options.time:
            return f"the latest {rows} by {options.time}"
        return f"{rows}, in {dealt}" if groups else f"{rows} at random"
    if "oob" in scores:
        return f"{dealt}, left out of each tree's sample"
    if "cv" not in scores:
        return None
    folds = counted(options.cv, "fold")
    return f"later rows by {options.time}, in {folds}" if options.time else f"{dealt}, in {folds}"


def held_out_scores(model: Trained) -> tuple[str, Scores] | None:
    return next(
        ((name, model.report.scores[key]) for key, name in _HELD_OUT.items() if key in model.report.scores), None
    )


def headline(scores: Scores) -> str:
    return short_number(scores.rmse) if isinstance(scores, RegressionScores) else percent(scores.accuracy, 1)


def _baseline_text(model: Trained, scores: Scores) -> str:
    if isinstance(scores, RegressionScores):
        return f"{short_number(scores.baseline)} by always guessing the mean"
    shares = model.report.baseline
    return f"{percent(scores.baseline, 1)} by always guessing {model.schema.classes[shares.index(max(shares))]}"


def score_line(model: Trained) -> tuple[str, str, str] | None:
    """The score's name, the held-out figure, and the figures to compare it with."""
    if "train" not in model.report.scores:
        return None
    train, name = model.report.scores["train"], "Accuracy" if model.schema.classes else "RMSE"
    if not (held_out := held_out_scores(model)):
        return name, "no held-out score", f"{headline(train)} on training rows"
    kind, scores = held_out
    second, figure = ("R2", scores.r2) if isinstance(scores, RegressionScores) else ("AUC", scores.auc)
    return (
        name,
        f"{headline(scores)} {kind}" + ("" if figure is None else f", {second} {figure:.3f}"),
        f"{headline(train)} on training rows, {_baseline_text(model, scores)}",
    )


def score_figures(model: Trained, scores: Scores) -> dict[str, str]:
    main = f"{headline(scores)}, against {_baseline_text(model, scores)}"
    if isinstance(scores, RegressionScores):
        return {"RMSE": main, "MAE": short_number(scores.mae), "R2": short_number(scores.r2, 3)}
    figures = {
        "Accuracy": main,
        "Balanced accuracy": percent(scores.balanced_accuracy, 1),
        "Macro F1": short_number(scores.macro_f1, 3),
        "Log loss": short_number(scores.log_loss, 3),
    }
    if scores.positive is not None:
        figures["AUC"] = short_number(scores.auc, 3)
        figures["Average precision"] = f"{short_number(scores.average_precision, 3)} for {scores.positive}"
    return figures


def score_warnings(model: Trained, scores: Scores, by_leaves: bool = False) -> list[str]:
    found = []
    if not scores.beats_baseline:
        found.append(f"This model is no better than the baseline: {_baseline_text(model, scores)}.")
    if not isinstance(scores, ClassificationScores) or not (never := never_predicted(model, scores, by_leaves)):
        return found
    if len(model.schema.classes) == 2:
        auc = "undefined" if scores.auc is None else f"{scores.auc:.3f} (0.5 is chance)"
        found.append(
            f"It never predicts {quoted(never[0])}. Its AUC is {auc}; "
            f"{spell('threshold')} on predict and evaluate answers that class at a lower probability."
        )
    else:
        found.append(
            f"It never predicts {some(never)}. {spell('class_weight', 'balanced')} gives rare classes more say."
        )
    return found


def warnings(model: Trained) -> list[str]:
    found = []
    if held_out := held_out_scores(model):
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
    if model.report.options.class_weight:
        found.append(
            f"Probabilities are reweighted by {spell('class_weight', 'balanced')}, so they overstate rare classes."
        )
    return found
