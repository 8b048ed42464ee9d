"""Writing and reading format version 3, whose types are in stored.py. It reads version 2 as well."""

import io
import json
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec
from msgspec.structs import asdict

from treecli.common.json_values import to_json_value
from treecli.data.derived.registry import DERIVATIONS
from treecli.data.schema import Column, Schema
from treecli.io.cells.dates import EARLIEST, LATEST
from treecli.io.cells.words import words_in
from treecli.kernel.criteria.base import ClassCriterion
from treecli.model.decision import Decision
from treecli.model.ensemble import BOOSTED, Ensemble
from treecli.model.file.damage import Impossible, require
from treecli.model.file.packing import pack_runs, packed_trees
from treecli.model.file.stored import (
    StoredColumn,
    StoredDecision,
    StoredEnsemble,
    StoredIntervals,
    StoredMeta,
    StoredProfile,
    StoredReport,
    StoredSchema,
    StoredSurvival,
)
from treecli.model.intervals import Intervals
from treecli.model.links import LINKS
from treecli.model.metrics.scores import ClassificationScores, RateScores, Scores, SurvivalScores
from treecli.model.objectives import OBJECTIVES
from treecli.model.report import Report
from treecli.model.survival import Survival
from treecli.model.trained import Trained

_SCORES = {scores.task: scores for scores in get_args(Scores)}
_Converted = TypeVar("_Converted")
_INTERVAL_FORESTS = ("centre", "scale")


def _convert(source: object, kind: type[_Converted]) -> _Converted:
    """Between a live class and its stored type, in either direction."""
    return msgspec.convert(source, kind, from_attributes=True)


def write(model: Trained, jobs: int | None = None) -> tuple[str, bytes]:
    """The file's meta and arrays."""
    block, decision, schema = io.BytesIO(), model.decision, _convert(model.schema, StoredSchema)
    stored_types = get_type_hints(StoredColumn)
    for column, stored in zip(model.schema.features, schema.features, strict=True):
        stored.share_defaults()
        for key, kind in DERIVATIONS.items():
            if isinstance(column.derivation, kind):
                setattr(stored, key, _convert(column.derivation, stored_types[key]))
    report, ensemble = _convert(model.report, StoredReport[Any]), _stored(model.ensemble, block, jobs)
    meta = StoredMeta(schema, report, ensemble, class_weights=decision.class_weights)
    if decision.stated:
        meta.decision = _convert(decision, StoredDecision)
    if model.survival:
        meta.survival = _convert(model.survival, StoredSurvival)
    if intervals := model.intervals:
        forests: dict[str, Any] = {name: _stored(getattr(intervals, name), block, 1) for name in _INTERVAL_FORESTS}
        meta.intervals = StoredIntervals(**vars(intervals) | forests)
    # By way of Python's JSON, since msgspec's has no infinite label.
    return json.dumps(to_json_value(meta), separators=(",", ":")), block.getvalue()


def _stored(ensemble: Ensemble, block: io.BytesIO, jobs: int | None) -> StoredEnsemble:
    return StoredEnsemble(
        kind=ensemble.kind,
        criterion=ensemble.objective.name,
        base=ensemble.base,
        divisor=ensemble.divisor,
        link=ensemble.link,
        hard_voting=ensemble.hard_voting,
        trees=list(pack_runs(ensemble, block, jobs)),
    )


def read(document: Any, arrays: memoryview, name: str) -> Trained:
    task, meta = _parse(document)
    schema, class_weights = _live_schema(meta, task), tuple(meta.class_weights)
    _check(meta, schema)
    require(sum(tree.size for one in _ensembles(meta) for tree in one.trees) == len(arrays), "array sizes")

    def opened(stored: StoredEnsemble, features: list[Column]) -> Ensemble:
        return Ensemble(
            kind=stored.kind,
            trees=packed_trees(stored.trees, len(stored.base), arrays, features, _leaf_classes(stored, schema), name),
            objective=OBJECTIVES[stored.criterion],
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
    report = _convert(meta.report, Report[Any])
    ensemble = opened(meta.ensemble, schema.features)
    survival = Survival(**asdict(meta.survival)) if meta.survival else None
    require(not survival or len(survival.leaf_events) == ensemble.trees.leaf_count * ensemble.is_single_tree, "leaves")
    return Trained(schema, ensemble, report, decision, intervals, survival)


def _ensembles(meta: StoredMeta[Scores]) -> list[StoredEnsemble]:
    return [meta.ensemble, *(getattr(meta.intervals, name) for name in _INTERVAL_FORESTS if meta.intervals)]


def _parse(document: Any) -> tuple[str, StoredMeta[Scores]]:
    """The name of its task, which decides the type of its scores, and the meta."""
    try:
        options = document["report"]["options"]
        task = RateScores.task if "exposure" in options and options["exposure"] is not None else options["task"]
        meta: StoredMeta[Scores] = msgspec.convert(document, StoredMeta[_SCORES[task]])  # type: ignore[valid-type]
    except (msgspec.ValidationError, KeyError):
        raise Impossible("description") from None
    return task, meta


def _live_schema(meta: StoredMeta[Scores], task: str) -> Schema:
    schema = _convert(asdict(meta.schema) | {"task": task}, Schema)
    for column, stored in zip(schema.features, meta.schema.features, strict=True):
        for key, kind in DERIVATIONS.items():
            if recipe := getattr(stored, key):
                column.derivation = _convert(recipe, kind)
    return schema


def _check(meta: StoredMeta[Scores], schema: Schema) -> None:
    """What the types cannot say: that the parts fit each other."""
    report, intervals, classes = meta.report, meta.intervals, len(schema.classes)
    require(
        all(_is_sound_derivation(column, schema) for column in schema.features)
        and _are_sound_terms(schema)
        and _has_sound_companion(meta, schema)
        and report.options.criterion in OBJECTIVES
        and (schema.task == ClassificationScores.task) == bool(classes)
        and all(EARLIEST <= (column.latest or 0) <= LATEST for column in schema.features if column.kind == "date")
        and len(schema.labels) == classes
        and len(report.baseline) == max(classes, 1)
        and all(len(getattr(scores, "classes", ())) >= classes for scores in report.scores.values())
        and all(_is_sound(ensemble, schema) for ensemble in _ensembles(meta))
        and (not report.candidates or sum(one.kept for one in report.candidates) == 1)
        and (not meta.class_weights or (len(meta.class_weights) == classes and _weighs_all_seen(meta)))
        and (report.importances is None or len(report.importances) == len(schema.features))
        and (not report.fingerprints or max(report.fingerprints.features, default=0) < schema.dense_count)
        and (not report.profile or _is_sound_profile(report.profile, schema))
        and (meta.decision is None or classes == 2)
        and (intervals is None or (not classes and _ascend_below(intervals.features, len(schema.features)))),
        "description",
    )


def _has_sound_companion(meta: StoredMeta[Scores], schema: Schema) -> bool:
    """Whether just a rate has an exposure of numbers, and just a time has an event of two values, and a curve."""
    found = schema.companion and (schema.companion.kind, len(schema.companion.vocabulary.names))
    wanted = {RateScores.task: ("numeric", 0), SurvivalScores.task: ("categorical", 2)}.get(schema.task)
    return found == wanted and (schema.task == SurvivalScores.task) == (meta.survival is not None)


def _is_sound_profile(profile: StoredProfile, schema: Schema) -> bool:
    listed = {column.name: column.vocabulary.frequent_count for column in schema.columns}
    return len(profile.answers) == max(len(schema.classes), 1) and all(
        max(own.categories, default=-1) < listed.get(name, -1) for name, own in profile.columns.items()
    )


def _weighs_all_seen(meta: StoredMeta[Scores]) -> bool:
    """Whether each class that training had has a weight, since leaves are divided by those."""
    pairs = zip(meta.class_weights, meta.report.baseline, strict=True)
    return any(meta.class_weights) and all(weight > 1e-150 or not share for weight, share in pairs)


def _leaf_classes(ensemble: StoredEnsemble, schema: Schema) -> int:
    """How many classes its leaves may hold. 0 if they hold numbers."""
    return 0 if ensemble.kind in BOOSTED else len(schema.classes)


def _is_sound(ensemble: StoredEnsemble, schema: Schema) -> bool:
    link, classes = LINKS[ensemble.link], len(schema.classes)
    return (
        link.scale(classes) is not None
        and (link.scale(classes) == "probability") == bool(_leaf_classes(ensemble, schema))
        and len(ensemble.base) + link.mirrored == max(classes, 1)
        and all(
            run.adds_to < len(ensemble.base) and (run.count == 1 or ensemble.kind in BOOSTED) for run in ensemble.trees
        )
        and ensemble.criterion in OBJECTIVES
        and isinstance(OBJECTIVES[ensemble.criterion].criterion, ClassCriterion)
        == bool(_leaf_classes(ensemble, schema))
        and (ensemble.kind != "tree" or len(ensemble.trees) == 1)
    )


def _is_sound_derivation(column: Column, schema: Schema) -> bool:
    if not (derivation := column.derivation):
        return True
    source = schema.features[derivation.source] if derivation.source < len(schema.features) else None
    return bool(source and source.kind == derivation.source_kind) and column == Column.derived(column.name, derivation)


def _are_sound_terms(schema: Schema) -> bool:
    """Whether the terms come last, column by column, and each has words that no other of its column has."""
    keys = [(term.source, tuple(words_in(term.text))) for term in schema.terms.values()]
    return (
        min(schema.terms, default=schema.dense_count) == schema.dense_count
        and all(one[0] <= other[0] for one, other in pairwise(keys))
        and len({key for key in keys if key[1]}) == len(keys)
    )


def _ascend_below(features: list[int], count: int) -> bool:
    return all(one < other for one, other in pairwise([*features, count]))
