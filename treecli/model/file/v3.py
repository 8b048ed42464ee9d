"""Format version 3, which is the one written. Its types are its definition: msgspec holds a file to them.

It reads version 2 as well, since each field that was added has a default that gives that version's meaning.
"""

import io
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Generic, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict

from treecli.data.date_parts import part_column
from treecli.data.schema import PLAINLY, Column, Schema
from treecli.io.dates import EARLIEST, LATEST
from treecli.kernel.criteria import CRITERIA, criterion_named
from treecli.model.decision import Decision
from treecli.model.ensemble import BOOSTED, Ensemble, Kind
from treecli.model.file.damage import Impossible, require
from treecli.model.file.packing import Run, pack_runs, packed_trees
from treecli.model.intervals import Intervals
from treecli.model.links import LINKS, Link
from treecli.model.model import Trained
from treecli.model.report import Report, ScoresOfTask
from treecli.model.scores import ClassificationScores, RegressionScores, Scores
from treecli.plain import plain

_Finite = Annotated[float, Meta(gt=-1e150, lt=1e150)]
_INTERVAL_FORESTS = ("centre", "scale")


class _Ensemble(Struct, forbid_unknown_fields=True):  # since to ignore a part would change the answers
    kind: Kind
    criterion: str
    base: Sequence[_Finite]
    divisor: Annotated[float, Meta(ge=1, lt=1e150)]
    link: Link
    hard_voting: bool
    trees: Annotated[list[Run], Meta(min_length=1)]


class _Intervals(Struct, forbid_unknown_fields=True):
    features: list[Annotated[int, Meta(ge=0)]]
    centre: _Ensemble
    scale: _Ensemble
    unit: Annotated[float, Meta(ge=0, lt=1e151)]
    quantiles: Annotated[list[_Finite], Meta(min_length=1)]
    rows: Annotated[int, Meta(ge=2, lt=2**31)]
    never_negative: bool


class _Decision(Struct, forbid_unknown_fields=True):
    positive: Literal[0, 1]
    threshold: Annotated[float, Meta(ge=0, le=1)] | None
    cost_ratio: Annotated[float, Meta(gt=0, le=sys.float_info.max)] | None


class _Meta(Struct, Generic[ScoresOfTask], omit_defaults=True):
    schema: Schema
    report: Report[ScoresOfTask]
    ensemble: _Ensemble
    decision: _Decision | None = None  # if a user stated one
    intervals: _Intervals | None = None
    class_weights: Sequence[Annotated[float, Meta(ge=0, lt=1e150)]] = ()  # that tilt answers, and not probabilities


def write(model: Trained, jobs: int | None = None) -> tuple[str, bytes]:
    """The file's meta and arrays."""
    block, decision = io.BytesIO(), model.decision
    meta = _Meta(model.schema, model.report, _stored(model.ensemble, block, jobs), class_weights=decision.class_weights)
    if decision.stated:
        meta.decision = msgspec.convert(decision, _Decision, from_attributes=True)
    if intervals := model.intervals:
        forests: dict[str, Any] = {name: _stored(getattr(intervals, name), block, 1) for name in _INTERVAL_FORESTS}
        meta.intervals = _Intervals(**vars(intervals) | forests)
    document = plain(meta)
    for column, fields in zip(model.schema.features, document["schema"]["features"], strict=True):
        if column.kind != "categorical":
            del fields["vocabulary"]  # defaults would be most of a wide table's file
        if column.written == PLAINLY:
            del fields["written"]
    for fields in filter(None, [*document["schema"]["features"], *map(document["schema"].get, ("target", "weight"))]):
        for name in ("part", "latest", "markers", "units"):
            if fields[name] in (None, {}):
                del fields[name]
    return json.dumps(document, separators=(",", ":")), block.getvalue()  # msgspec's JSON has no infinite label


def _stored(ensemble: Ensemble, block: io.BytesIO, jobs: int | None) -> _Ensemble:
    return _Ensemble(
        kind=ensemble.kind,
        criterion=ensemble.criterion.name,
        base=ensemble.base,
        divisor=ensemble.divisor,
        link=ensemble.link,
        hard_voting=ensemble.hard_voting,
        trees=list(pack_runs(ensemble, block, jobs)),
    )


def read(document: Any, arrays: memoryview, name: str) -> Trained:
    meta = _checked(document)
    schema, class_weights = meta.schema, tuple(meta.class_weights)
    require(sum(tree.size for one in _ensembles(meta) for tree in one.trees) == len(arrays), "array sizes")

    def opened(stored: _Ensemble, features: list[Column]) -> Ensemble:
        return Ensemble(
            kind=stored.kind,
            trees=packed_trees(stored.trees, len(stored.base), arrays, features, _leaf_classes(stored, schema), name),
            criterion=criterion_named(stored.criterion),
            base=stored.base,
            scales=[run.scale for run in stored.trees for _ in range(run.count)],
            divisor=stored.divisor,
            link=stored.link,
            hard_voting=stored.hard_voting,
            class_weights=() if stored.kind in BOOSTED else class_weights,
        )

    decision, intervals = Decision.usual(meta.report.baseline), None
    if meta.decision:
        decision = Decision(**asdict(meta.decision), stated=True)
    decision = replace(decision, class_weights=class_weights)
    if meta.intervals:
        inputs = [*(schema.features[at] for at in meta.intervals.features), Column("prediction", "numeric")]
        forests: dict[str, Any] = {name: opened(getattr(meta.intervals, name), inputs) for name in _INTERVAL_FORESTS}
        intervals = Intervals(**asdict(meta.intervals) | forests)
    return Trained(schema, opened(meta.ensemble, schema.features), meta.report, decision, intervals)


def _ensembles(meta: _Meta[Scores]) -> list[_Ensemble]:
    return [meta.ensemble, *(getattr(meta.intervals, name) for name in _INTERVAL_FORESTS if meta.intervals)]


def _checked(document: Any) -> _Meta[Scores]:
    shape = _Meta[ClassificationScores] if document["schema"]["labels"] else _Meta[RegressionScores]
    try:
        meta: _Meta[Scores] = msgspec.convert(document, shape)
    except msgspec.ValidationError:
        raise Impossible("description") from None
    schema, report, intervals = meta.schema, meta.report, meta.intervals
    classes = len(schema.classes)
    require(
        len(schema.features) > 0
        and all(_is_sound_part(column, schema) for column in schema.features if column.part)
        and all(EARLIEST <= (column.latest or 0) <= LATEST for column in schema.features if column.kind == "date")
        and len(schema.labels) == classes
        and len(report.baseline) == max(classes, 1)
        and all(len(getattr(scores, "classes", ())) >= classes for scores in report.scores.values())
        and all(_is_sound(ensemble, schema) for ensemble in _ensembles(meta))
        and (not report.candidates or sum(one.kept for one in report.candidates) == 1)
        and (not meta.class_weights or (len(meta.class_weights) == classes and _weighs_all_seen(meta)))
        and (report.importances is None or len(report.importances) == len(schema.features))
        and (not report.fingerprints or max(report.fingerprints.features, default=0) < len(schema.features))
        and (meta.decision is None or classes == 2)
        and (intervals is None or (not classes and max(intervals.features, default=0) < len(schema.features))),
        "description",
    )
    return meta


def _weighs_all_seen(meta: _Meta[Scores]) -> bool:
    """Leaves are divided by these weights."""
    pairs = zip(meta.class_weights, meta.report.baseline, strict=True)
    return any(meta.class_weights) and all(weight > 1e-150 or not share for weight, share in pairs)


def _leaf_classes(ensemble: _Ensemble, schema: Schema) -> int:
    """None, if its leaves hold numbers."""
    return 0 if ensemble.kind in BOOSTED else len(schema.classes)


def _is_sound(ensemble: _Ensemble, schema: Schema) -> bool:
    link, classes = LINKS[ensemble.link], len(schema.classes)
    return (
        link.scale(classes) is not None
        and (link.scale(classes) == "probability") == bool(_leaf_classes(ensemble, schema))
        and len(ensemble.base) + link.mirrored == max(classes, 1)
        and all(
            run.adds_to < len(ensemble.base) and (run.count == 1 or ensemble.kind in BOOSTED) for run in ensemble.trees
        )
        and ensemble.criterion in CRITERIA
        and (CRITERIA[ensemble.criterion].task == "classification") == bool(_leaf_classes(ensemble, schema))
        and (ensemble.kind != "tree" or len(ensemble.trees) == 1)
    )


def _is_sound_part(column: Column, schema: Schema) -> bool:
    assert column.part
    is_of_date = 0 <= column.part.source < len(schema.features) and schema.features[column.part.source].kind == "date"
    return is_of_date and column == part_column(column.name, column.part)
