"""Deciding on a large table's sample how each row will be held out, and which will be kept in memory."""

from dataclasses import replace

import numpy as np

from treecli.data.encode import Encoder
from treecli.data.grouping import read_groups, read_order
from treecli.data.infer.kinds import KindFinder
from treecli.data.large.encoding import EncodedRows, RowEncoding
from treecli.data.large.holdout import Holdout, Role
from treecli.data.large.picking import Picking, boosts
from treecli.data.large.table import unheeded
from treecli.data.new_rows import RowReader
from treecli.io.joining import as_cells
from treecli.io.table import Table
from treecli.learn.pipeline.large.survey import Surveyed
from treecli.learn.pipeline.request import FitRequest


def roles_needed(request: FitRequest, chooses: bool) -> list[Role]:
    """A trial that is scored always has rows to choose by, whether or not the learner `chooses`."""
    scores = bool(request.options.cv) and not request.has_test
    needs = True, chooses or scores, scores, request.options.test_size
    return [role for role, is_needed in zip(Role, needs, strict=True) if is_needed]


def hold_out(request: FitRequest, surveyed: Surveyed, roles: list[Role]) -> tuple[RowEncoding, Picking]:
    options, schema = request.options, surveyed.sample.schema
    encoding = RowEncoding(surveyed.table, schema, _uncut(request, surveyed))
    rows = _encoded(encoding, surveyed.cells)
    factors = boosts(schema, rows.targets)
    enough = surveyed.share * factors.max()
    holdout = encoding.holdout.cut(rows.keys, roles, enough, options.test_size, alike=not surveyed.detected)
    picking = Picking.of(schema, options.seed, surveyed.share, holdout.shares(rows.keys), factors)
    return replace(encoding, holdout=holdout), picking


def _encoded(encoding: RowEncoding, cells: Table) -> EncodedRows:
    """Numbers that turned out to be labels or dates are first made text, as a later pass reads them."""
    with encoding.table.open(unheeded) as source:
        reader = RowReader(source, encoding.schema, range(len(encoding.schema.features)), encoding.table.reading)
    wanted = encoding.request(reader)
    others = {name: cells.columns[name] for name in wanted.columns if name not in wanted.numbers}
    texts = {name: as_cells(own) for name, own in others.items() if isinstance(own, np.ndarray)}
    rows = encoding.encoded(replace(cells, columns=cells.columns | texts), reader)
    assert rows
    return rows


def _uncut(request: FitRequest, surveyed: Surveyed) -> Holdout:
    seed, found, sample, columns = request.options.seed, surveyed.detected, surveyed.sample, request.columns
    if sample.grouping:
        return Holdout(seed, "group" if sample.roles.group else "time", sample.grouping.column)
    if not (found and (name := found.column)):
        return Holdout(seed, "duplicates" if found or columns.group_duplicates else "random")
    own, encoder = surveyed.cells.only([name]), Encoder(columns.markers, request.reading)
    kinds = KindFinder(own, columns.markers, request.reading, unheeded)
    if found.by == "group":
        return Holdout(seed, "group", read_groups(own, name, kinds, encoder, columns.case_sensitive, unheeded).column)
    as_feature = next((one for one in sample.schema.columns if one.name == name), None)
    return Holdout(seed, "time", as_feature or read_order(own, name, kinds, encoder, is_numeric=False)[0])
