"""Scoring several models on the same labelled rows, and telling whether each beats the first by more than chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from treecli.analysis.loss_change import loss_change, seed_noise
from treecli.analysis.tree_differences import QuestionChange, differing_questions
from treecli.common.arrays import Ints
from treecli.common.json_values import to_json_value
from treecli.common.messages import Note, TreecliError, UsageError, counted, quoted
from treecli.data.breakdown import groups_in
from treecli.data.dataset import Dataset
from treecli.data.labelled import labelled_rows
from treecli.data.new_rows import open_rows
from treecli.io.column_names import fold
from treecli.io.options import Data, ReadOptions
from treecli.io.source import rereadable
from treecli.io.table import Table
from treecli.model.decision import TIE
from treecli.model.metrics.scores import Scores
from treecli.model.objectives import SQUARED_ERROR, Objective
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.scoring import score_model, share_seen_or_all

Verdict = Literal["better", "worse", "same", "unfair"]


class NamedModel(NamedTuple):
    file: str
    model: Trained


class ComparedModel(Struct, frozen=True):
    """The fields after `loss` are against the first model, which has None for them."""

    file: str
    scores: Scores
    seen: float | None
    loss: float
    loss_change: float | None = None
    interval: list[float] | None = None  # also None with just one row or group
    verdict: Verdict | None = None
    changed: float | None = None  # the share of rows
    moved: float | UnsetType = UNSET  # the mean distance between two numbers


@dataclass(frozen=True)
class Comparison:
    models: list[Trained]
    results: list[ComparedModel]
    questions: dict[int, list[QuestionChange]]  # by the index of each other tree, if the first model is one
    loss: str  # its name
    group: str | None  # the column that rows were paired by
    units: int  # how many groups, or else rows

    def as_json(self) -> dict[str, Any]:
        models = to_json_value(self.results)
        for at, changes in self.questions.items():
            models[at]["questions"] = [change.as_json() for change in changes]
        return {"loss": self.loss, "group": self.group, "models": models}


class _ReadRows(NamedTuple):
    """The rows as one model reads them."""

    rows: Dataset
    table: Table  # of their lines, and any column of groups

    def at_lines(self, lines: Ints) -> "_ReadRows":
        own = np.flatnonzero(np.isin(self.table.lines, lines))
        return self if len(own) == self.rows.rows else _ReadRows(self.rows.take(own), self.table.take(own))


class _Trial:
    """How one model fares on the rows."""

    def __init__(self, named: NamedModel, rows: Dataset, objective: Objective) -> None:
        self.model = model = named.model
        self.outcomes, self.noise = model.outcomes(rows), seed_noise(model, rows, objective)
        self.losses = losses = task_of(rows).row_losses(rows, self.outcomes, objective)
        scores, seen = score_model(model, rows, self.outcomes), share_seen_or_all(model, rows)
        self.result = ComparedModel(named.file, scores, seen, losses.shown(losses.mean))

    def against(self, first: "_Trial", groups: Ints) -> ComparedModel:
        change, interval = loss_change(first.losses, self.losses, groups, math.hypot(first.noise, self.noise))
        verdict: Verdict = "same"
        if first.result.seen or self.result.seen:
            verdict = "unfair"
        elif interval and not interval[0] <= 0 <= interval[1]:
            verdict = "worse" if change > 0 else "better"
        result = replace(self.result, loss_change=change, interval=interval, verdict=verdict)
        if classes := self.model.schema.classes:
            as_first = np.array(list(map(first.model.schema.target.vocabulary.index, classes)))
            return replace(result, changed=float((as_first[self.outcomes.answers] != first.outcomes.answers).mean()))
        before, now = first.outcomes.outputs[:, 0], self.outcomes.outputs[:, 0]
        changed = ~np.isclose(now, before, rtol=TIE, atol=0)
        return replace(result, changed=float(changed.mean()), moved=float(np.abs(now - before).mean()))


def compare(named: Sequence[NamedModel], data: Data, reading: ReadOptions, note: Note) -> Comparison:
    _check_comparable(named)
    models, data, note = [one.model for one in named], rereadable(data, reading), cache(note)
    group = next(filter(None, (model.report.group for model in models)), None)
    table, rows = _shared_rows([_read(model, data, group, reading, note) for model in models], note)
    groups = np.arange(table.rows)
    if found := next(iter(table.columns), None):
        groups = groups_in(table, found, models[0].schema, reading).numbered()
    elif group:
        note(f"{table.source} has no column {quoted(group)}, so each row counts as independent of the others.")
    is_shared = len({model.objective.score_name for model in models}) == 1
    first, *others = (
        _Trial(*pair, models[0].objective if is_shared else SQUARED_ERROR) for pair in zip(named, rows, strict=True)
    )
    trees = [at for at, model in enumerate(models) if model.ensemble.is_single_tree]
    return Comparison(
        models=models,
        results=[first.result, *(one.against(first, groups) for one in others)],
        questions={at: differing_questions(models[0], models[at]) for at in trees[1:] if trees[0] == 0},
        loss=first.losses.name,
        group=found,
        units=int(groups.max()) + 1,
    )


def _check_comparable(named: Sequence[NamedModel]) -> None:
    if len(named) < 2:
        raise UsageError("Give two models or more. The first is the one that the others are compared with.")
    subjects = [
        f"{task_of(model.schema).family} of {task_of(model.schema).wording.subject(model)}" for _, model in named
    ]
    for (file, _), subject in zip(named, subjects, strict=True):
        if fold(subject) != fold(subjects[0]):
            raise TreecliError(
                f"{named[0].file} is a {subjects[0]}, but {file} is a {subject}. Only models of one target compare."
            )


def _read(model: Trained, data: Data, group: str | None, reading: ReadOptions, note: Note) -> _ReadRows:
    with open_rows(data, model.schema, model.used_features, reading, note, every_row=False) as reader:
        found = group and reader.header.find(group)
        return _ReadRows(*labelled_rows(reader, note, [found] if found else []))


def _shared_rows(readings: list[_ReadRows], note: Note) -> tuple[Table, list[Dataset]]:
    """The models may differ in which targets are missing, and in their weights. All go by the first one's weights."""
    shared = reduce(partial(np.intersect1d, assume_unique=True), (one.table.lines for one in readings))
    if not len(shared):
        raise TreecliError(f"{readings[0].table.source} has no row that every model can be scored on.")
    if lost := max(one.rows.rows for one in readings) - len(shared):
        note(f"Left out {counted(lost, 'row')} that only some of the models can be scored on.")
    first, *others = (one.at_lines(shared) for one in readings)
    if any(not np.array_equal(one.rows.row_weights, first.rows.row_weights) for one in others):
        note("The models weight rows differently, so all are scored with the first one's weights.")
    return first.table, [first.rows, *(one.rows.weighted_as(first.rows) for one in others)]
