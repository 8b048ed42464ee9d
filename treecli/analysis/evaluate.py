"""Scoring a model on labelled rows."""

from treecli.data.labelled import read_labelled
from treecli.io.options import ReadOptions
from treecli.io.source import Data
from treecli.model.decision import Decision
from treecli.model.model import Trained
from treecli.model.scores import Scores
from treecli.words import Note


def evaluate(model: Trained, data: Data, options: ReadOptions, decision: Decision, note: Note) -> Scores:
    return model.evaluate(read_labelled(data, model.schema, model.used_features, options, note), decision)
