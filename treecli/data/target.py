"""The target and the weights: which task they set, and which rows they leave to train on."""

from dataclasses import replace

import numpy as np

from treecli.arrays import Floats, Label, Mask
from treecli.data.encode import Encoder
from treecli.data.kinds import KindFinder
from treecli.data.schema import Column
from treecli.data.spellings import is_na_a_code
from treecli.data.vocabulary import build_vocabulary
from treecli.errors import TreecliError
from treecli.io.numerals import look_alikes
from treecli.io.options import MAX_CLASSES
from treecli.io.table import Cells, Table
from treecli.options import spell
from treecli.words import Note, counted, quoted, some

_LARGEST_TARGET = 1e140  # its square, summed, must stay finite
_LEAST_COUNTS, _WIDEST_COUNTS = 4, 30  # consecutive values, and the range of them all
_THIN_TOP = 0.02  # the share of the rows that the highest value must stay under


def read_numbers(table: Table, name: str, kinds: KindFinder, encoder: Encoder, role: str) -> tuple[Column, Floats]:
    """A column that must be numbers."""
    column = Column(name, "numeric", table.decimal or ".")
    try:
        if isinstance(table.columns[name], Cells):
            column, values = kinds.numbers(name, "another column")
            return column, encoder.unmarked(values, column)
        return column, encoder.encode(table, name, column)
    except TreecliError as error:
        raise TreecliError(f"{role} must be numbers. {error}") from None


def check_weights(table: Table, name: str, weights: Floats, used: Mask) -> None:
    if (bad := used & ~(np.isfinite(weights) & (weights >= 0))).any():
        row = int(bad.argmax())
        found = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise TreecliError(f"{table.place(name, row)}: the weight is {found}. Weights must be finite and not negative.")


def check_numeric_target(table: Table, name: str, targets: Floats) -> None:
    if (bad := np.abs(targets) > _LARGEST_TARGET).any():
        row = int(bad.argmax())
        raise TreecliError(
            f"{table.place(name, row)}: the target {targets[row]:g} is too large to average. "
            f"Correct the cell, or mark it as missing with {spell('na')}."
        )


def read_target(
    table: Table,
    name: str,
    task: str | None,
    is_numeric: bool,
    kinds: KindFinder,
    encoder: Encoder,
    case_sensitive: bool,
) -> tuple[Column, Floats]:
    """The target column, and each row's value or class index; NaN where it has none."""
    cells = table.columns[name]
    if task == "regression" or not isinstance(cells, Cells):
        column, values = read_numbers(table, name, kinds, encoder, "The target of a regression")
        if task == "classification":
            raise _too_many_classes(name, len(np.unique(values)))
        check_numeric_target(table, name, values)
        return column, values
    parsed, override = None, spell("task", "classification")
    if is_numeric:
        parsed = kinds.numbers(name, override)
    elif not task and not cells.declared_categorical:
        parsed = kinds.parse_target(name, override)
    if parsed and not task:
        values = encoder.unmarked(parsed[1], parsed[0])
        if not _are_classes(values[~np.isnan(values)], cells, parsed[0].decimal):
            check_numeric_target(table, name, values)
            return parsed[0], values
    decimal = kinds.decimal_of(name)
    column = categorical_column(name, cells, decimal, encoder, case_sensitive, group_rare=False, unpadded=bool(parsed))
    if column.markers:
        raise TreecliError(
            f"{table.place(name, cells.first_row(np.array(cells.texts, object) == 'NA'))}: NA may be a class, beside "
            f"{some([one for one in column.vocabulary.names if one != 'NA'], 3)}, or mean missing. "
            f"Say which: {spell('not_na', 'NA')} or {spell('na', 'NA')}."
        )
    if len(column.vocabulary.names) > MAX_CLASSES:
        raise _too_many_classes(name, len(column.vocabulary.names))
    return column, encoder.encode(table, name, column)


def categorical_column(
    name: str,
    cells: Cells,
    decimal: str,
    encoder: Encoder,
    case_sensitive: bool,
    group_rare: bool,
    unpadded: bool = False,
) -> Column:
    def build(missing: list[bool]) -> Column:
        vocabulary = build_vocabulary(cells, ~np.array(missing, bool), decimal, case_sensitive, group_rare, unpadded)
        return Column(name, "categorical", vocabulary=vocabulary)

    if is_na_a_code(cells.texts, encoder.markers):
        markers = replace(encoder.markers, removed=[*encoder.markers.removed, "NA"])
        return replace(build([text in markers.anywhere for text in cells.texts]), markers=markers)
    # Among numbers more cells count as missing, so see first whether the rest are numbers.
    missing = [encoder.markers.missing_among_numbers(text) for text in cells.texts]
    column = build(missing)
    if not column.vocabulary.names:
        return build([text in encoder.markers.anywhere for text in cells.texts])
    truly_missing = [encoder.is_missing_category(text, column) for text in cells.texts]
    return column if truly_missing == missing else build(truly_missing)


def _are_classes(values: Floats, cells: Cells, decimal: str) -> bool:
    distinct = np.unique(values)
    if len(distinct) == 1 and look_alikes(set(cells.texts), decimal):
        return True
    whole = bool((np.isfinite(distinct) & (distinct == np.floor(distinct))).all())
    return len(distinct) == 2 or (whole and len(distinct) <= min(10, len(values) / 2) and not _are_counts(values))


def _are_counts(whole: Floats) -> bool:
    """Or grades: consecutive values that fall away from one peak to a thin top end, as numbered classes seldom do."""
    if not len(whole) or np.ptp(whole) > _WIDEST_COUNTS:
        return False
    rows = np.bincount((whole - whole.min()).astype(np.intp))
    if np.convolve(rows > 0, np.ones(_LEAST_COUNTS)).max() < _LEAST_COUNTS or rows[-1] >= _THIN_TOP * len(whole):
        return False
    for side in (rows[rows.argmax() :], rows[rows.argmax() :: -1]):
        lowest = np.minimum.accumulate(side)
        if (side - lowest > 2 * np.sqrt(side + lowest)).any():  # a rise of over two standard errors
            return False
    return True


def _too_many_classes(name: str, count: int) -> TreecliError:
    return TreecliError(
        f"The target {quoted(name)} has {count:,} classes; the limit is {MAX_CLASSES:,}. "
        f"Give {spell('task', 'regression')} if it is a quantity, or choose another {spell('target')}."
    )


def typed_labels(cells: object, column: Column) -> list[Label]:
    """The classes as the DataFrame held them; as text if they came from a file."""
    originals = {}
    if isinstance(cells, Cells) and cells.originals:
        originals = {
            text: label for text, label in zip(cells.texts, cells.originals, strict=True) if type(label) is not str
        }
    return [originals.get(name, name) for name in column.vocabulary.names]


def note_rows_without_target(table: Table, name: str, column: Column, missing: Mask, note: Note) -> None:
    if missing.all():
        raise TreecliError(f"{table.source} has no rows with a value for the target {quoted(name)}.")
    if missing.any():
        cells = table.columns[name]
        is_text = column.kind == "categorical" and not column.vocabulary.decimal
        has_na = is_text and isinstance(cells, Cells) and "NA" in cells.texts and "NA" not in column.vocabulary.names
        fix = f" If NA is a real label, give {spell('not_na', 'NA')}." if has_na else ""
        note(
            f"{table.source}: left out {counted(int(missing.sum()), 'row')} with no {quoted(name)}, from "
            f"{table.line(int(missing.argmax()))}.{fix}"
        )
