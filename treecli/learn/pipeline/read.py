"""The first step of a fit: read the table into a schema and a dataset."""

from treecli.common.messages import Note
from treecli.data.training import TrainingData, read_training_data
from treecli.io.source import check_readable
from treecli.learn.pipeline.request import FitRequest
from treecli.tasks import RATE, task_of
from treecli.tasks.inference import read_target


def read(request: FitRequest, note: Note) -> TrainingData:
    options, as_given = request.options, request.as_given
    if request.test is not None:
        check_readable(request.test, request.reading)
    table = read_training_data(
        request.data,
        request.reading,
        request.columns,
        options.task if request.columns.exposure is None else RATE.name,
        read_target,
        options.jobs,
        note,
        request.detects_scheme,
        as_given,
    )
    if not as_given:
        task_of(table.schema).check_target(table, criterion_given=options.criterion is not None)
    return table
