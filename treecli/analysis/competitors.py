"""The questions that a node might have asked: the best on each column."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec import Struct

from treecli.analysis.listing import Listing
from treecli.common.messages import TreecliError
from treecli.data.dataset import Dataset
from treecli.data.schema import Schema
from treecli.model.conditions import question_at
from treecli.model.trained import Trained
from treecli.model.trees.node_stats import NodeStats

_SHOWN = 5

Stumps = Callable[[Trained, Dataset, Sequence[int]], Iterable[NodeStats]]  # a tree of one question for each feature


class Competitor(Struct, frozen=True, omit_defaults=True):
    feature: str
    question: str
    gain: float
    missing: str
    threshold: float | str | None = None
    categories: list[str] | None = None
    contains: str | None = None


def competitors(
    listing: Listing, data: Dataset, schema: Schema, features: Sequence[int], stumps: Stumps
) -> list[Competitor]:
    """The best splits of the rows that reach the listing's top, best first. `schema` has those rows' categories."""
    model, stats, top = listing.model, listing.stats, listing.top
    leaves = listing.tree.find_leaves(data.features)
    reaches = (stats.first_leaves[top] <= leaves) & (leaves < stats.last_leaves[top])
    if not reaches.any():
        raise TreecliError(f"None of those rows reaches node {top}.")
    rows = (data.balanced() if model.balances_classes else data).take(np.flatnonzero(reaches))
    found = [stump for stump in stumps(model, rows, features) if stump.gains[0] > 0]
    found.sort(key=lambda stump: -float(f"{stump.gains[0]:.11e}"))  # a tie goes to the earlier column, as in a tree
    return [_competitor(stump, schema) for stump in found[:_SHOWN]]


def _competitor(stump: NodeStats, schema: Schema) -> Competitor:
    question = question_at(stump.tree, 0, schema)
    return Competitor(
        feature=question.column.name,
        question=question.text(),
        gain=float(stump.gains[0]),
        missing="yes" if question.missing_yes else "no",
        threshold=question.shown_threshold,
        categories=question.category_names or None,
        contains=question.contains,
    )
