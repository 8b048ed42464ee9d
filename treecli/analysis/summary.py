"""A model's headline facts, and what a reader should be warned of. Every summary draws on these."""

from typing import Any

from treecli.metrics import Scores
from treecli.model.model import Trained
from treecli.options import spell
from treecli.words import counted, percent, quoted, short_number, some

LARGEST_MATRIX = 12  # with more classes, a list of mistakes reads better


def summary_record(model: Trained) -> dict[str, Any]:
    """What `fit --json` prints."""
    schema, report = model.schema, model.report
    return {
        "model": report.options["model"],
        "task": schema.task,
        "target": schema.target.name,
        "rows": report.rows,
        "features": [{"name": column.name, "kind": column.kind} for column in schema.features],
        "left_out": [{"name": name, "reason": reason} for name, reason in report.left_out.items()],
        "options": report.options,
        "trees": len(model.trees),
        "leaves": sum(tree.leaf_count for tree in model.trees),
        "depth": max(tree.height for tree in model.trees),
        "scores": report.scores,
    }


def title(model: Trained) -> str:
    kind = f"forest of {counted(len(model.trees), 'tree')}" if model.is_forest else "tree"
    return f"{model.schema.task.capitalize()} {kind} for {model.schema.target.name}"


def facts(model: Trained) -> dict[str, str]:
    record, schema, options = summary_record(model), model.schema, model.report.options
    data = [counted(model.report.rows, "row"), counted(len(schema.features), "column")]
    if schema.classes:
        data.append(counted(len(schema.classes), "class", "classes"))
    if schema.weight:
        data.append(f"weighted by {schema.weight.name}")
    size = f"{counted(record['leaves'], 'leaf', 'leaves')}, depth {record['depth']}"
    if model.report.pruning:
        size += f", pruned from {model.report.pruning[-1]['leaves']:,} by cross-validation"
    found = {"Trained on": ", ".join(data), "Size": size}
    if model.is_forest:
        found["Settings"] = " ".join(spell(name, options[name]) for name in ("max_features", "min_samples_leaf"))
    if left_out := model.report.left_out:
        reasons = dict.fromkeys(left_out.values())
        found["Left out"] = "; ".join(
            f"{some([name for name in left_out if left_out[name] == why])} ({why})" for why in reasons
        )
    return found


def held_out_scores(model: Trained) -> tuple[str, Scores] | None:
    names = {"test": "test", "cv": "cross-validated", "oob": "out-of-bag"}
    return next(((name, model.report.scores[key]) for key, name in names.items() if key in model.report.scores), None)


def headline(scores: Scores, key: str | None = None) -> str:
    """The main score, or the figure under `key` in the same unit."""
    return percent(scores[key or "accuracy"], 1) if "accuracy" in scores else short_number(scores[key or "rmse"])


def baseline_text(model: Trained, scores: Scores) -> str:
    baseline, classes = model.report.baseline, model.schema.classes
    guess = classes[baseline.index(max(baseline))] if classes else "the mean"
    return f"{headline(scores, 'baseline')} by always guessing {guess}"


def score_line(model: Trained) -> tuple[str, str, str] | None:
    """The score's name, the held-out figure, and the figures to compare it with."""
    if "train" not in model.report.scores:
        return None
    train, name = model.report.scores["train"], "Accuracy" if model.schema.classes else "RMSE"
    if not (held_out := held_out_scores(model)):
        return name, "no held-out score", f"{headline(train)} on training rows"
    kind, scores = held_out
    extra = "" if scores.get("r2") is None else f", R2 {scores['r2']:.3f}"
    extra += "" if scores.get("auc") is None else f", AUC {scores['auc']:.3f}"
    return (
        name,
        f"{headline(scores)} {kind}{extra}",
        f"{headline(train)} on training rows, {baseline_text(model, scores)}",
    )


def score_figures(model: Trained, scores: Scores) -> dict[str, str]:
    main = f"{headline(scores)}, against {baseline_text(model, scores)}"
    if not model.schema.classes:
        return {"RMSE": main, "MAE": short_number(scores["mae"]), "R2": short_number(scores["r2"], 3)}
    figures = {
        "Accuracy": main,
        "Balanced accuracy": percent(scores["balanced_accuracy"], 1),
        "Macro F1": short_number(scores["macro_f1"], 3),
        "Log loss": short_number(scores["log_loss"], 3),
    }
    if scores["positive"] is not None:
        figures["AUC"] = short_number(scores["auc"], 3)
        figures["Average precision"] = f"{short_number(scores['average_precision'], 3)} for {scores['positive']}"
    return figures


def commonest_mistakes(scores: Scores) -> list[tuple[str, str, float]]:
    """The actual class, the answer, and how many rows."""
    classes = scores["classes"]
    mistakes = [
        (actual, answer, count)
        for actual, counts in zip(classes, scores["confusion"], strict=True)
        for answer, count in zip(classes, counts, strict=True)
        if count and answer != actual
    ]
    return sorted(mistakes, key=lambda mistake: -mistake[2])[:15]


def score_warnings(model: Trained, scores: Scores) -> list[str]:
    warnings = []
    classes = model.schema.classes
    if (
        scores["accuracy"] <= scores["baseline"] + 1e-12
        if classes
        else scores["rmse"] >= scores["baseline"] * (1 - 1e-12)
    ):
        warnings.append(f"This model is no better than the baseline: {baseline_text(model, scores)}.")
    never = [
        name for at, name in enumerate(classes) if scores["precision"][at] is None and scores["recall"][at] is not None
    ]
    if never and len(classes) == 2:
        auc = "undefined" if scores["auc"] is None else f"{scores['auc']:.3f} (0.5 is chance)"
        warnings.append(
            f"It never predicts {quoted(never[0])}. Its AUC is {auc}; "
            f"{spell('threshold')} on predict and evaluate answers that class at a lower probability."
        )
    elif never:
        warnings.append(
            f"It never predicts {some(never)}. {spell('class_weight', 'balanced')} gives rare classes more say."
        )
    return warnings


def warnings(model: Trained) -> list[str]:
    found = []
    if held_out := held_out_scores(model):
        scores = held_out[1]
        if model.schema.classes and not model.is_forest:
            # A fold's tree may answer a class that the final tree has no leaf for.
            stats = model.stats()
            answers = set(stats.predictions[~stats.tree.is_split].tolist())
            scores = scores | {"precision": [1.0 if at in answers else None for at in range(len(scores["classes"]))]}
        found += score_warnings(model, scores)
        dates = [column.name for column in model.schema.features if column.kind == "date"]
        if dates and ("test" not in model.report.scores or model.report.options.get("test_size")):
            found.append(
                f"{quoted(dates[0])} is a date, and scores on shuffled rows flatter a forecast. "
                f"Give later rows as {spell('test')} for an honest one."
            )
    if model.report.options["class_weight"]:
        found.append(
            f"Probabilities are reweighted by {spell('class_weight', 'balanced')}, so they overstate rare classes."
        )
    return found
