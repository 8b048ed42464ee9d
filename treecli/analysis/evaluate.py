"""Scoring a model on labelled rows."""

from treecli.data.new_rows import read_labelled
from treecli.io.options import ReadOptions
from treecli.io.source import Data
from treecli.metrics import Scores
from treecli.model.model import Decision, Trained
from treecli.words import Note


def evaluate(model: Trained, data: Data, options: ReadOptions, decision: Decision, note: Note) -> Scores:
    rows = read_labelled(data, model.schema, model.used_features, options, note)
    return model.score(rows.targets, model.outputs(rows.values), rows.weights, rows.new_labels, decision)
