"""The second step of a fit: decide how rows are held out, and set any test rows aside."""

from dataclasses import dataclass, replace

import numpy as np

from treecli.common.arrays import Ints
from treecli.common.messages import Note, some, spell
from treecli.data.checks.suspects import SuspectedScheme
from treecli.data.dataset import Dataset
from treecli.data.labelled import PreloadedRows
from treecli.data.schema import Schema
from treecli.data.training import TrainingData
from treecli.learn.diagnostics.probe import detect_scheme
from treecli.learn.diagnostics.text_screen import noise_texts
from treecli.learn.pipeline.request import FitRequest
from treecli.learn.ranked import rank
from treecli.learn.validation.cross_validator import CrossValidator


@dataclass
class SplitRows:
    table: TrainingData
    train: Dataset  # with the groups or times to hold out by, whether given or detected
    detected: SuspectedScheme | None
    test: Dataset | None  # set aside from the table
    test_file: PreloadedRows | None
    as_read: Schema  # with any texts of noise too, which the table's schema and the rows no longer have
    kept: Ints  # the features of that which they do have

    @property
    def for_learner(self) -> Dataset:
        """A scheme that was detected changes only the scores, so the learner does not see it."""
        return replace(self.train, groups=None, times=None) if self.detected else self.train

    def drop_ranks(self) -> None:
        """This makes room for scoring and saving."""
        self.train = self.train.unranked()


def split(request: FitRequest, table: TrainingData, note: Note) -> SplitRows:
    options, as_read, rows = request.options, table.schema, table.dataset
    noise = _noise_texts(request, table, rows) if table.suspects or not options.test_size else []
    detected = detect_scheme(_without(noise, rows), table.suspects, options.seed) if table.suspects else None
    rows, fold, test, test_file = detected.applied(rows) if detected else rows, None, None, None
    if options.test_size:
        rows = rank(rows, options.jobs)  # rows are dealt into folds by their ranks
        fold = CrossValidator(seed=options.seed).hold_out(rows, options.test_size)
        if as_read.text_columns:  # again, so that no test row has a say
            noise = _noise_texts(request, table, table.dataset.take(np.flatnonzero(fold.train)))
    train, kept = _without(noise, rows), _features_but(noise, rows)
    if noise:  # the fit is then the very one that it would be without them
        table = replace(table, schema=as_read.keeping(kept.tolist()))
        note(
            f"The words in {some([as_read.features[at].name for at in noise])} tell no more of the target than chance, "
            f"so no question asks about them. {spell('include')} has them tried all the same."
        )
    if request.config.needs_ranks or options.cv or fold:
        train = rank(train, options.jobs)
    if fold:
        train, test = train.take(np.flatnonzero(fold.train)), train.unranked().take(fold.rows)
    if request.test is not None:
        test_file = PreloadedRows(request.test, table.schema, table.grouping, request.reading, note)
    return SplitRows(replace(table, grouping=None, suspects=[]), train, detected, test, test_file, as_read, kept)


def _noise_texts(request: FitRequest, table: TrainingData, rows: Dataset) -> list[int]:
    included = [at for at in table.schema.text_columns if table.schema.features[at].name in table.roles.included]
    return noise_texts(rows, included, request.options.seed, request.options.jobs)


def _features_but(texts: list[int], data: Dataset) -> Ints:
    return np.flatnonzero(~np.isin(data.owners, texts))


def _without(texts: list[int], data: Dataset) -> Dataset:
    return data.keeping(_features_but(texts, data)) if texts else data
