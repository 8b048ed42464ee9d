"""A whole fit, from a table to a model: read, split, learn, score and assemble."""

from dataclasses import replace

from treecli.common.messages import Note
from treecli.io.source import check_readable, rereadable
from treecli.learn.cluster import connect
from treecli.learn.monitor import Monitor, Progress
from treecli.learn.pipeline.assemble import FitOutcome, assemble
from treecli.learn.pipeline.large.fit import fit_out_of_core
from treecli.learn.pipeline.large.limits import fits_in_memory
from treecli.learn.pipeline.learn import learn
from treecli.learn.pipeline.read import read
from treecli.learn.pipeline.request import FitRequest
from treecli.learn.pipeline.score import score
from treecli.learn.pipeline.split import split


def fit(request: FitRequest, note: Note, progress: Progress | None = None) -> FitOutcome:
    monitor = Monitor(progress)
    with connect(request.options.scheduler, note) as cluster:  # first, so that a wrong address costs no wait
        if request.test is not None:
            check_readable(request.test, request.reading)
        with monitor.stage("Reading the table"):
            request = replace(request, data=rereadable(request.data, request.reading))
            is_large = not fits_in_memory(request, cluster)
        if is_large:
            return fit_out_of_core(request, cluster, monitor, note)
        with monitor.stage("Reading the table"):
            table = read(request, note)
            rows = split(request, table, note)
            del table  # its raw groups and times would stay in memory through training
        training = learn(request, rows, cluster, monitor, note)
    with monitor.stage("Scoring"):
        model = score(request, rows, training, note)
        return assemble(request, rows, training, model)
