"""Warnings that scored rows are not new, where the user has said which rows to score."""

from collections.abc import Iterator

import numpy as np

from treecli.data.copies import has_unexplained_copies
from treecli.data.dataset import Dataset
from treecli.data.digests import digests
from treecli.data.labelled import LabelledInAdvance
from treecli.model.report import Doubt
from treecli.model.settings import Settings
from treecli.words import counted

_AS_GIVEN = "They are scored as given, which can flatter the score."
_FAR_MORE, _LEAST_SHARE = 3, 0.05


def copies_across_groups(data: Dataset, options: Settings) -> Iterator[Doubt]:
    if options.group and options.cv and not options.group_duplicates and has_unexplained_copies(data):
        yield Doubt("copies", None, "Far more rows repeat one of another group than chance would give.")


def overlaps(test: LabelledInAdvance, train: Dataset, rows: Dataset, options: Settings) -> Iterator[Doubt]:
    """Between the training rows and the `rows` given to test on."""
    if test.overlap:
        yield Doubt("overlap", options.group or options.time, f"{test.overlap} {_AS_GIVEN}")
    trained = np.unique(digests(train.values))
    copies = np.isin(digests(rows.values), trained)
    # Unless copies were asked about, they must be far commoner than among the training rows themselves.
    is_beyond_chance = copies.mean() > _FAR_MORE * (1 - len(trained) / train.rows) + _LEAST_SHARE
    if copies.any() if options.group_duplicates else is_beyond_chance and not test.overlap:
        count = f"{int(copies.sum()):,} of {counted(rows.rows, 'row')}"
        yield Doubt("overlap", None, f"In {count} given to test on, the features equal a training row's. {_AS_GIVEN}")
