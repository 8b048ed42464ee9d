"""Format version 2, which is the one written. Its types are its definition: msgspec holds a file to them."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Generic

import msgspec
from msgspec import Meta, Struct

from treecli.data.date_parts import part_column
from treecli.data.schema import PLAINLY, Column, Schema
from treecli.io.dates import EARLIEST, LATEST
from treecli.kernel.criteria import CRITERIA, criterion_named
from treecli.model.ensemble import Ensemble, Kind, Link
from treecli.model.file.damage import Impossible, require
from treecli.model.file.packing import Layout, pack, packed_trees
from treecli.model.model import Trained
from treecli.model.report import Report, ScoresOfTask
from treecli.model.scores import ClassificationScores, RegressionScores, Scores
from treecli.plain import plain

_Finite = Annotated[float, Meta(gt=-1e150, lt=1e150)]


class _Tree(Struct, omit_defaults=True, forbid_unknown_fields=True):
    arrays: Layout
    scale: _Finite = 1.0


class _Ensemble(Struct, forbid_unknown_fields=True):  # since to ignore a part would change the answers
    kind: Kind
    criterion: str
    base: Sequence[_Finite]
    divisor: Annotated[float, Meta(ge=1, lt=1e150)]
    link: Link
    hard_voting: bool
    trees: Annotated[list[_Tree], Meta(min_length=1)]


class _Meta(Struct, Generic[ScoresOfTask]):
    schema: Schema
    report: Report[ScoresOfTask]
    ensemble: _Ensemble


def write(model: Trained) -> tuple[str, bytes]:
    """The file's meta and arrays."""
    ensemble = model.ensemble
    layouts, arrays = pack(ensemble.trees)
    stored = _Ensemble(
        kind=ensemble.kind,
        criterion=ensemble.criterion.name,
        base=ensemble.base,
        divisor=ensemble.divisor,
        link=ensemble.link,
        hard_voting=ensemble.hard_voting,
        trees=[_Tree(layout, scale) for layout, scale in zip(layouts, ensemble.scales, strict=True)],
    )
    document = plain(_Meta(model.schema, model.report, stored))
    for column, fields in zip(model.schema.features, document["schema"]["features"], strict=True):
        if column.kind != "categorical":
            del fields["vocabulary"]  # defaults would be most of a wide table's file
        if column.written == PLAINLY:
            del fields["written"]
    for fields in filter(None, [*document["schema"]["features"], *map(document["schema"].get, ("target", "weight"))]):
        for name in ("part", "latest"):
            if fields[name] is None:
                del fields[name]
    return json.dumps(document, separators=(",", ":")), arrays  # msgspec's own JSON has no infinite label


def read(document: Any, arrays: memoryview, name: str) -> Trained:
    meta = _checked(document)
    stored = meta.ensemble
    ensemble = Ensemble(
        kind=stored.kind,
        trees=packed_trees([tree.arrays for tree in stored.trees], arrays, meta.schema, name),
        criterion=criterion_named(stored.criterion),
        base=stored.base,
        scales=[tree.scale for tree in stored.trees],
        divisor=stored.divisor,
        link=stored.link,
        hard_voting=stored.hard_voting,
    )
    return Trained(meta.schema, ensemble, meta.report)


def _checked(document: Any) -> _Meta[Scores]:
    shape = _Meta[ClassificationScores] if document["schema"]["labels"] else _Meta[RegressionScores]
    try:
        meta: _Meta[Scores] = msgspec.convert(document, shape)
    except msgspec.ValidationError:
        raise Impossible("description") from None
    schema, report, ensemble = meta.schema, meta.report, meta.ensemble
    classes = len(schema.classes)
    require(
        len(schema.features) > 0
        and all(_is_sound_part(column, schema) for column in schema.features if column.part)
        and all(EARLIEST <= (column.latest or 0) <= LATEST for column in schema.features if column.kind == "date")
        and len(schema.labels) == classes
        and len(report.baseline) == len(ensemble.base) == max(classes, 1)
        and all(len(getattr(scores, "classes", ())) >= classes for scores in report.scores.values())
        and ensemble.criterion in CRITERIA
        and CRITERIA[ensemble.criterion].task == schema.task
        and (ensemble.kind != "tree" or len(ensemble.trees) == 1),
        "description",
    )
    return meta


def _is_sound_part(column: Column, schema: Schema) -> bool:
    assert column.part
    is_of_date = 0 <= column.part.source < len(schema.features) and schema.features[column.part.source].kind == "date"
    return is_of_date and column == part_column(column.name, column.part)
