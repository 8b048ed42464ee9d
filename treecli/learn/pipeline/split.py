"""The second step of a fit: decide how rows are held out, and set any test rows aside."""

from dataclasses import dataclass, replace

import numpy as np

from treecli.common.messages import Note
from treecli.data.checks.suspects import SuspectedScheme
from treecli.data.dataset import Dataset
from treecli.data.labelled import PreloadedRows
from treecli.data.training import TrainingData
from treecli.learn.diagnostics.probe import detect_scheme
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

    @property
    def for_learner(self) -> Dataset:
        """A scheme that was detected changes only the scores, so the learner does not see it."""
        return replace(self.train, groups=None, times=None) if self.detected else self.train

    def drop_ranks(self) -> None:
        """This makes room for scoring and saving."""
        self.train = self.train.unranked()


def split(request: FitRequest, table: TrainingData, note: Note) -> SplitRows:
    options, train, test, test_file = request.options, table.dataset, None, None
    detected = detect_scheme(train, table.suspects, options.seed)
    if request.config.needs_ranks or options.cv or options.test_size:  # rows are dealt into folds by their ranks
        train = rank(train, options.jobs)
    if detected:
        train = detected.applied(train)
    if options.test_size:
        fold = CrossValidator(seed=options.seed).hold_out(train, options.test_size)
        train, test = train.take(np.flatnonzero(fold.train)), train.unranked().take(fold.rows)
    if request.test is not None:
        test_file = PreloadedRows(request.test, table.schema, table.grouping, request.reading, note)
    return SplitRows(replace(table, grouping=None, suspects=[]), train, detected, test, test_file)
