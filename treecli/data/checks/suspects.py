"""Finding what might flatter a score on shuffled rows: repeated people, copied rows, and dates.

These are cheap tests of names and repeats. learn/diagnostics/probe.py finds whether one does flatter the score.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.common.messages import TreecliError
from treecli.data.checks.copies import has_unexplained_copies
from treecli.data.dataset import AnyDataset, Dataset
from treecli.data.encode import Encoder
from treecli.data.grouping import Times, read_groups
from treecli.data.infer.identifiers import LEAST_IDS, are_emails, are_whole, may_name_groups, words_of
from treecli.data.infer.kinds import KindFinder
from treecli.data.row_hashes import row_hashes
from treecli.data.schema import Column, Schema
from treecli.io.table import Cells, Table, Timestamps

_PERSON = re.compile(
    r"(?:(?:full|customer|client|user|patient|player|employee|student|firm|company) ?)?name|subj(?:ect)?|patient"
    r"|participant|respondent|person|individual|customer|client|account|user|member|employee|worker|student|pupil"
    r"|child|household|family|firm|company|player|athlete|speaker|rater|donor|driver|author|animal|mouse|rat|chick"
    r"|cow|pig|dog|bird"
)
_ORDINARY = re.compile(  # new rows will share these, whatever stays fixed within them
    r"(?:.* )?(?:store|shop|branch|outlet|district|neighbou?rhood|borough|ward|zip|zipcode|postcode|postal|city|town"
    r"|county|state|province|region|country|area|zone|site|location|station|airport|origin|dest|destination|route"
    r"|carrier|department|dept|product|item|sku|model|make|brand|manufacturer|category|type|class|grade|species"
    r"|occupation|job|industry|sector|year|yr|quarter|month|week|day|date|time|hour|period|wave|age)s?(?: name| code)?"
)
_BIRTH = re.compile(r"birth|(?<![a-z])(?:born|dob|bday|bdate)(?![a-z])|geburt|naissance|nacimiento")
_LEAST_PERSONS, _LEAST_UNNAMED = 5, 20  # distinct values
_LEAST_REPEATS = 0.05  # as a share of the rows. Fewer hardly move a score
_LEAST_UNNAMED_REPEATS = 0.45  # about two rows each, which the passengers who share a ticket do not reach
_MOST_OF_ONE = 0.3  # as a share of the rows
_MOST_COLUMNS, _MOST_PAIRS = 60, 200  # that are searched for people with no telling name
_MOST_OF_A_KIND = 2


@dataclass(frozen=True, eq=False)
class SuspectedScheme:
    by: Literal["group", "duplicates", "time"]
    column: str | None
    keys: Ints | Floats  # each row's group or time
    is_named: bool = False  # like an ID or a person

    def applied(self, data: AnyDataset) -> AnyDataset:
        """The rows with this scheme's groups or times."""
        if self.by == "time":
            return replace(data, times=self.keys.astype(np.float64))
        return replace(data, groups=np.unique(self.keys, return_inverse=True)[1])


def find_suspects(
    table: Table, schema: Schema, data: Dataset, encoder: Encoder, case_sensitive: bool
) -> list[SuspectedScheme]:
    """The suspects, likeliest first. `table` has the rows of `data`, and the columns to look at, features or not."""
    kinds = KindFinder(table, schema.markers, encoder.overrides, lambda _: None)
    parsed = {column.name: (column, data.values[at]) for at, column in enumerate(schema.columns)}
    dates = dict(_dates(table, parsed, kinds))
    people = [
        SuspectedScheme(
            "group", name, read_groups(table, name, kinds, encoder, case_sensitive, lambda _: None).numbered(), named
        )
        for name, named in islice(_people(table, schema, data, dates), _MOST_OF_A_KIND)
    ]
    copies = (
        [SuspectedScheme("duplicates", None, row_hashes(data.values).view(np.int64))]
        if has_unexplained_copies(data)
        else []
    )
    times = [
        SuspectedScheme("time", name, Times(Column(name, "date"), values).filled())
        for name, values in dates.items()
        if not _BIRTH.search(words_of(name)) and np.isnan(values).mean() < 0.2
    ]
    return sorted([*copies, *people, *times[:_MOST_OF_A_KIND]], key=lambda one: not one.is_named)


def names_people(name: str) -> bool:
    return may_name_groups(name) or _PERSON.fullmatch(words_of(name)) is not None


def _dates(table: Table, parsed: dict[str, tuple[Column, Floats]], kinds: KindFinder) -> Iterator[tuple[str, Floats]]:
    for name, cells in table.columns.items():
        found = parsed.get(name)
        if not found and isinstance(cells, Timestamps):
            found = Column(name, "date"), cells.microseconds
        elif not found and isinstance(cells, Cells):
            with suppress(TreecliError):  # a column that is no feature may hold anything
                found = kinds.parse(name, "")
        if found and found[0].kind == "date":
            yield name, found[1]


def _people(table: Table, schema: Schema, data: Dataset, dates: dict[str, Floats]) -> Iterator[tuple[str, bool]]:
    """The columns that may identify people, each with whether its name gave it away. Those come first."""
    features = {column.name: at for at, column in enumerate(schema.columns)}

    def keys_of(name: str) -> Floats | None:
        cells, at = table.columns[name], features.get(name)
        if isinstance(cells, Cells) and (at is None or schema.features[at].kind == "categorical"):
            return np.where(cells.missing_among_numbers(schema.markers)[cells.codes], np.nan, cells.codes)
        values = cells if at is None or schema.features[at].kind == "categorical" else data.values[at]
        return values if isinstance(values, np.ndarray) and are_whole(values[:64]) and are_whole(values) else None

    named = {
        name: names_people(name) or (isinstance(cells, Cells) and are_emails(cells.texts))
        for name, cells in table.columns.items()
        if name not in dates and (name not in features or schema.features[features[name]].kind != "time")
    }
    for name in sorted(filter(named.get, named), key=lambda name: not may_name_groups(name)):
        if (keys := keys_of(name)) is not None:
            least, most_of_one = (LEAST_IDS, 1.0) if may_name_groups(name) else (_LEAST_PERSONS, _MOST_OF_ONE)
            if _repeat(keys, least, _LEAST_REPEATS, most_of_one):
                yield name, True
    unnamed = (name for name in named if not named[name] and not _ORDINARY.fullmatch(words_of(name)))
    # So many rows hold enough pairs, even if each person has only two.
    sample = np.random.default_rng(0).choice(
        data.rows, min(data.rows, int((2 * _MOST_PAIRS * data.rows) ** 0.5)), False
    )
    for name in islice(unnamed, _MOST_COLUMNS):
        if (keys := keys_of(name)) is None or len(np.unique(keys[sample])) < _LEAST_UNNAMED:
            continue
        others = np.array([at for other, at in islice(features.items(), 4 * _MOST_COLUMNS) if other != name], np.intp)
        is_ordered = not isinstance(table.columns[name], Cells)
        fixed = _fixed_within(keys, data.values, others, sample, is_ordered).sum()
        if fixed >= min(2, max(len(others) / 3, 1)) and _repeat(
            keys, _LEAST_UNNAMED, _LEAST_UNNAMED_REPEATS, _MOST_OF_ONE
        ):
            yield name, False


def _repeat(keys: Floats, least_values: int, least_repeats: float, most_of_one: float) -> bool:
    counts = np.unique(keys[~np.isnan(keys)], return_counts=True)[1]
    return (
        len(counts) >= least_values
        and counts.sum() - len(counts) >= least_repeats * len(keys)
        and counts.max() <= most_of_one * len(keys)
    )


def _fixed_within(keys: Floats, values: Floats, columns: Ints, sample: Ints, is_ordered: bool) -> Mask:
    """Which columns agree on pairs of rows with the same key, though they vary between other pairs."""
    order = sample[keys[sample].argsort(kind="stable")]
    pairs = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
    pairs = pairs[:: len(pairs) // _MOST_PAIRS + 1]
    first, second = (np.fmin(values[np.ix_(columns, order[at])], np.inf) for at in (pairs, pairs + 1))
    by_chance = (first != second[:, np.random.default_rng(0).permutation(len(pairs))]).sum(axis=1)
    fixed: Mask = (by_chance >= 10) & ((first != second).sum(axis=1) <= 0.02 * by_chance)
    for at in np.flatnonzero(fixed & is_ordered):
        fixed[at] = not _restates(first[at], len(np.unique(keys[order[pairs]])))
    return fixed


def _restates(values: Floats, key_count: int) -> bool:
    """Whether values in the order of a number's follow from that number, as its square or its named band would."""
    rises, falls = (values[1:] > values[:-1]).sum(), (values[1:] < values[:-1]).sum()
    return bool(not rises or not falls or rises + falls < len(np.unique(values)) <= key_count / 2)
