"""The first step of a fit: read the table into a schema and a dataset."""

from treecli.common.messages import Note
from treecli.data.training import TrainingData, read_training_data
from treecli.learn.pipeline.request import FitRequest
from treecli.tasks import task_of
from treecli.tasks.inference import read_target


def read(request: FitRequest, note: Note) -> TrainingData:
    options, as_given = request.options, request.as_given
    table = read_training_data(
        request.data,
        request.reading,
        request.columns,
        request.task,
        read_target,
        options.jobs,
        note,
        request.detects_scheme,
        as_given,
    )
    if not as_given:
        task_of(table.schema).check_target(table, criterion_given=options.criterion is not None)
    return table
