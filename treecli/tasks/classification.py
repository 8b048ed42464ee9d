"""Predicting a class: reading such a target, and scoring the answers and their probabilities."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import TreecliError, quoted, some, spell
from treecli.data.dataset import Dataset
from treecli.data.schema import Schema
from treecli.data.target import Target
from treecli.io.options import MAX_CLASSES
from treecli.io.table import Cells
from treecli.model.decision import Decision
from treecli.model.metrics.curves import Curves
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.metrics.scores import ClassificationScores, finite_or_none
from treecli.model.objectives import Objective
from treecli.model.trained import Trained
from treecli.tasks.base import Baseline, RowLosses, Task
from treecli.tasks.classification_wording import ClassificationWording

if TYPE_CHECKING:  # which a command that reads no table need not load
    from treecli.data.infer.features import ColumnReader


class Classification(Task[ClassificationScores]):
    name = "classification"
    objectives = "gini", "entropy"
    features_per_split_feature = 3
    leak_loss = 0.05
    wording = ClassificationWording()

    def read_target(self, reader: "ColumnReader", unpadded: bool = False) -> Target:
        """With `unpadded`, the labels are known to be numbers, so 007 is 7."""
        table, name = reader.table, reader.roles.target
        if not isinstance(cells := table.columns[name], Cells):  # a reader gives numbers only if they are too many
            raise _too_many_classes(name, len(np.unique(reader.numbers(name, "The target of a regression")[1])))
        if name in reader.roles.numeric and not unpadded:
            unpadded = bool(reader.kinds.numbers(name, spell("task", self.name)))
        column = reader.labels(name, cells, unpadded)
        if column.markers:
            row = cells.first_row(np.array(cells.texts, object) == "NA")
            raise TreecliError(
                f"{table.place(name, row)}: NA may be a class, beside "
                f"{some([one for one in column.vocabulary.names if one != 'NA'], 3)}, or mean missing. "
                f"Say which: {spell('not_na', 'NA')} or {spell('na', 'NA')}."
            )
        if len(column.vocabulary.names) > MAX_CLASSES:
            raise _too_many_classes(name, len(column.vocabulary.names))
        return Target(self.name, column, reader.encoder.encode(table, name, column))

    def other_reading(self, schema: Schema, data: Dataset) -> str | None:
        return None if schema.target.vocabulary.decimal is None else "regression"

    def strata(self, data: Dataset) -> Floats:
        return data.targets

    def guess(self, mean_output: Sequence[float]) -> float:
        return float(np.argmax(mean_output))

    def score(self, model: Trained, data: Dataset, outcomes: Outcomes, baseline: Baseline) -> ClassificationScores:
        weights, decision = data.scaled_weights, model.decision
        truth, count, ranking = data.labels, len(data.classes), outcomes.ranking(data, decision)
        positive = decision.positive if ranking else None
        confusion = np.bincount(truth * count + outcomes.answers, weights, count * count).reshape(count, count)
        right, actual, answered = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
        with np.errstate(invalid="ignore"):
            precision, recall, f1 = right / answered, right / actual, 2 * right / (actual + answered)
        epsilon = np.finfo(float).eps
        surprise = -np.log(np.clip(outcomes.true_shares, epsilon, 1 - epsilon))
        brier = None
        if positive is not None:
            brier = float(np.average((outcomes.outputs[:, positive] - (truth == positive)) ** 2, weights=weights))
        is_whole = bool((confusion == np.floor(confusion)).all()) and confusion.max() < 2**53
        return ClassificationScores(
            rows=data.rows,
            accuracy=float(right.sum() / actual.sum()),
            balanced_accuracy=float(np.nanmean(recall)),
            macro_f1=float(np.nanmean(f1)),
            log_loss=float(np.average(surprise, weights=weights)),
            auc=ranking.auc if ranking else None,
            average_precision=ranking.average_precision if ranking else None,
            positive=None if positive is None else data.classes[positive],
            classes=list(data.classes),
            confusion=(confusion.astype(np.int64) if is_whole else confusion).tolist(),
            precision=[finite_or_none(share) for share in precision],
            recall=[finite_or_none(share) for share in recall],
            baseline=float(np.average(truth == baseline.guesses, weights=weights)),
            threshold=decision.threshold,
            brier=brier,
            lift=ranking.bands() if ranking else None,
        )

    def curves(self, data: Dataset, outcomes: Outcomes, decision: Decision) -> Curves:
        return Curves(roc=ranking.roc()) if (ranking := outcomes.ranking(data, decision)) else Curves()

    def row_losses(self, data: Dataset, outcomes: Outcomes, objective: Objective) -> RowLosses:
        return RowLosses(objective.score_name, outcomes.squared_losses.clip(0), data.scaled_weights)

    def permutation_loss(self, data: Dataset, outcomes: Outcomes) -> tuple[str, float]:
        return "Brier loss", float(np.average(outcomes.squared_losses, weights=data.weights))


def _too_many_classes(name: str, count: int) -> TreecliError:
    return TreecliError(
        f"The target {quoted(name)} has {count:,} classes; the limit is {MAX_CLASSES:,}. "
        f"Give {spell('task', 'regression')} if it is a quantity, or choose another {spell('target')}."
    )
