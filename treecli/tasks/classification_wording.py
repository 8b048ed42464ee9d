"""A classifier's answers and scores in plain words."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from treecli.common.messages import exact_number, percent, rate_text, short_number
from treecli.data.schema import Schema
from treecli.io.column_names import BOOLEANS
from treecli.model.metrics.scores import ClassificationScores, Scores
from treecli.model.trained import Trained
from treecli.model.trees.node_stats import NodeStats
from treecli.tasks.base import LIFT_MEANING, ScoreTable, TaskWording, lift_table


class ClassificationWording(TaskWording[ClassificationScores]):
    def leaf(self, model: Trained, stats: NodeStats, answer: float) -> str:
        return class_text(model.schema, model.schema.classes[int(answer)])

    def figure(self, model: Trained, stats: NodeStats, value: float | None) -> str:
        return rate_text(value)

    def segments_caption(self, model: Trained, source: str | None) -> str:
        return f"{super().segments_caption(model, source)} {LIFT_MEANING}"

    def figure_heading(self, model: Trained) -> str:
        return "rate"

    def figure_name(self, model: Trained, positive: int | None) -> str:
        if positive is None:
            return "how often their answer is right"
        return f"rate of {model.schema.target.name} = {model.schema.classes[positive]}"

    def output(self, model: Trained) -> str:
        subject = f"each {model.schema.target.name}" if model.decision.positive is None else positive_text(model)
        return f"the {probability_text(model)} of {subject}"

    def moved(self, model: Trained, before: float, now: float, label: str | None) -> str:
        was, has_become = percent(before, 1), percent(now, 1)
        if len(model.schema.classes) == 2:
            return f"On average, {self.output(model)} was {was} in training, and is {has_become} now."
        return f"The answer that moved most is {label}: from {was} of rows in training to {has_become} now."

    def training_rows(self, model: Trained, stats: NodeStats, weighted: str) -> str:
        if (positive := model.decision.positive) is None:
            return f" to tell {len(model.schema.classes):,} classes of {model.schema.target.name} apart"
        return f", of which {rate_text(model.report.baseline[positive])} have {positive_text(model)}{weighted}"

    def headline(self, figure: float) -> str:
        return percent(figure, 1)

    def guess(self, model: Trained, scores: ClassificationScores, by_earlier_rows: bool) -> str:
        return "the commonest class" if by_earlier_rows else model.schema.classes[int(np.argmax(model.report.baseline))]

    def side_figures(self, scores: ClassificationScores) -> str:
        return "" if scores.auc is None else f", AUC {scores.auc:.3f}"

    def all_figures(self, model: Trained, scores: ClassificationScores, headline: str) -> dict[str, str]:
        answers = {
            "Accuracy": headline,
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
            **ranking_figures(model, scores),
        }
        return order | answers if ranks_first(model, scores) else answers | order

    def key_figures(self, scores: ClassificationScores) -> dict[str, str]:
        if scores.positive is None:
            return super().key_figures(scores) | {"balanced": percent(scores.balanced_accuracy, 1)}
        return super().key_figures(scores) | {"AUC": "n/a" if scores.auc is None else f"{scores.auc:.3f}"}

    def group_figures(self, scores: ClassificationScores) -> dict[str, str]:
        if scores.positive is None:
            return self.key_figures(scores)
        actual = sum(scores.confusion[scores.classes.index(scores.positive)]) / sum(map(sum, scores.confusion))
        shares = zip(("rate", "flagged", "precision", "recall"), (actual, *flagging(scores)), strict=True)
        return self.key_figures(scores) | {name: rate_text(share) for name, share in shares}

    def group_notes(self, model: Trained) -> list[str]:
        if len(model.schema.classes) != 2:
            return ["Balanced is the mean of each class's own accuracy."]
        return [
            f"Rate is the share of rows with {positive_text(model)}, and flagged the share that get that answer. "
            "Precision is how many flags are right, and recall how many of the cases are flagged."
        ]

    def table(self, model: Trained, scores: ClassificationScores) -> ScoreTable | None:
        table = lift_table(
            f"Rates of {scores.positive}, from the likeliest rows down", scores.lift, partial(percent, decimals=1)
        )
        if table and model.is_reweighted:
            table.header[1] = "weighted prediction"
        return table

    def quality(self, model: Trained, scores: ClassificationScores, where: str, baseline: str) -> Iterator[str]:
        if scores.lift and (first := scores.lift[0]).lift is not None and scores.positive:
            yield (
                f"{where}, {rate_text(first.actual)} of the tenth that it ranks highest have "
                f"{model.schema.target.name} = {scores.positive}. That is {first.lift:.1f} times the usual rate, "
                f"and {percent(first.captured)} of all such rows."
            )
            yield from _flags(model, scores)
        else:
            yield f"{where}, it is right {percent(scores.accuracy, 1)} of the time, against {baseline}."
            for actual, answer, _ in commonest_mistakes(scores)[:1]:
                yield f"Its commonest mistake is to take {actual} for {answer}."


def class_text(schema: Schema, label: str) -> str:
    """A class that reads like a branch's Yes or No, or like a figure, is given with the target's name."""
    is_unclear = label.lower() in BOOLEANS and all(name.lower() in BOOLEANS for name in schema.classes[:2])
    return f"{schema.target.name} = {label}" if is_unclear or label.lower() in ("yes", "no") else label


def positive_text(model: Trained) -> str:
    return f"{model.schema.target.name} = {model.schema.classes[model.decision.positive or 0]}"


def probability_text(model: Trained) -> str:
    return "weighted probability" if model.is_reweighted else "probability"


def ranks_first(model: Trained, scores: Scores) -> bool:
    """Whether accuracy would mislead: a rare class, or any tilt towards one, costs accuracy however good the model."""
    return isinstance(scores, ClassificationScores) and scores.auc is not None and model.seeks_positives


def ranking_figures(model: Trained, scores: ClassificationScores) -> dict[str, str]:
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


class Mistake(NamedTuple):
    actual: str
    answer: str
    rows: float


def flagging(scores: ClassificationScores) -> tuple[float, float | None, float | None]:
    """The share of rows that are answered positive, with the precision and recall of that."""
    at = scores.classes.index(str(scores.positive))
    flagged = sum(counts[at] for counts in scores.confusion) / (sum(map(sum, scores.confusion)) or 1)
    return flagged, scores.precision[at], scores.recall[at]


def commonest_mistakes(scores: ClassificationScores) -> list[Mistake]:
    mistakes = [
        Mistake(actual, answer, count)
        for actual, counts in zip(scores.classes, scores.confusion, strict=True)
        for answer, count in zip(scores.classes, counts, strict=True)
        if count and answer != actual
    ]
    return sorted(mistakes, key=lambda mistake: -mistake.rows)[:15]


def _flags(model: Trained, scores: ClassificationScores) -> Iterator[str]:
    """What the threshold flags, but only if these scores are of the decision now in use."""
    cutoff = model.decision.cutoff
    if cutoff and (scores.threshold, scores.positive) == (cutoff.threshold, model.schema.classes[cutoff.positive]):
        flagged, precision, recall = flagging(scores)
        catch = f" That catches {rate_text(recall)} of the cases, and {rate_text(precision)} of the flags are right."
        yield f"At the chosen threshold it flags {rate_text(flagged)} of rows.{catch if flagged else ''}"
