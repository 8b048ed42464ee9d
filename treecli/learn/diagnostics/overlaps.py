"""Warnings that scored rows are not new, where the user has said which rows to score."""

from collections.abc import Iterator

import numpy as np

from treecli.common.messages import counted
from treecli.data.checks.copies import has_unexplained_copies
from treecli.data.dataset import Dataset
from treecli.data.labelled import PreloadedRows
from treecli.data.row_hashes import row_hashes
from treecli.model.report import ModelWarning
from treecli.model.settings import Settings

_AS_GIVEN = "They are scored as given, which can flatter the score."
_FAR_MORE, _LEAST_SHARE = 3, 0.05


def copies_across_groups(data: Dataset, options: Settings) -> Iterator[ModelWarning]:
    if options.group and options.cv and not options.group_duplicates and has_unexplained_copies(data):
        yield ModelWarning("copies", None, "Far more rows repeat one of another group than chance would give.")


def overlaps(test: PreloadedRows, train: Dataset, rows: Dataset, options: Settings) -> Iterator[ModelWarning]:
    """Warnings of test rows that share a group, a time or all their features with training rows."""
    if test.overlap:
        yield ModelWarning("overlap", options.group or options.time, f"{test.overlap} {_AS_GIVEN}")
    trained = np.unique(row_hashes(train.values))
    copies = np.isin(row_hashes(rows.values), trained)
    # Unless copies were asked about, they must be far commoner than among the training rows themselves.
    is_beyond_chance = copies.mean() > _FAR_MORE * (1 - len(trained) / train.rows) + _LEAST_SHARE
    if copies.any() if options.group_duplicates else is_beyond_chance and not test.overlap:
        count = f"{int(copies.sum()):,} of {counted(rows.rows, 'row')}"
        yield ModelWarning(
            "overlap", None, f"In {count} given to test on, the features equal a training row's. {_AS_GIVEN}"
        )
