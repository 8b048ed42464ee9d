"""Rates and their scores in plain words."""

from collections.abc import Iterator
from functools import partial

from treecli.common.messages import percent, short_number, times_text
from treecli.model.metrics.scores import RateScores
from treecli.model.trained import Trained
from treecli.model.trees.node_stats import NodeStats
from treecli.tasks.base import LIFT_MEANING, ScoreTable, TaskWording, lift_table


class RateWording(TaskWording[RateScores]):
    def subject(self, model: Trained) -> str:
        return rate_name(model)

    def leaf(self, model: Trained, stats: NodeStats, answer: float) -> str:
        return self.figure(model, stats, answer)

    def figure(self, model: Trained, stats: NodeStats, value: float | None) -> str:
        return short_number(value, 3)

    def answer(self, model: Trained, value: float) -> str:
        return f"{short_number(value)} {rate_name(model)}, {_against_usual(model, value)}"

    def support(self, model: Trained, stats: NodeStats, node: int) -> list[str]:
        usual = _against_usual(model, float(stats.predictions[node]))
        return [usual, *super().support(model, stats, node), f"exposure {short_number(stats.weights[node])}"]

    def segments_caption(self, model: Trained, source: str | None) -> str:
        return f"{super().segments_caption(model, source)} {LIFT_MEANING}"

    def figure_heading(self, model: Trained) -> str:
        return "rate"

    def figure_name(self, model: Trained, positive: int | None) -> str:
        return f"rate of {rate_name(model)}"

    def output(self, model: Trained) -> str:
        return f"the predicted {rate_name(model)}"

    def notes(self, model: Trained) -> list[str]:
        return [f"A rate is {rate_name(model)}. The usual one is {short_number(model.report.baseline[0], 3)}."]

    def training_rows(self, model: Trained, stats: NodeStats, weighted: str) -> str:
        return f", which have {short_number(model.report.baseline[0], 3)} {rate_name(model)}{weighted}"

    def headline(self, figure: float) -> str:
        return short_number(figure)

    def guess(self, model: Trained, scores: RateScores, by_earlier_rows: bool) -> str:
        return "the usual rate"

    def side_figures(self, scores: RateScores) -> str:
        return f", lift {lift:.1f}× in the highest tenth" if (lift := scores.lift[0].lift) else ""

    def all_figures(self, model: Trained, scores: RateScores, headline: str) -> dict[str, str]:
        figures = {
            "Deviance": headline,
            "Rate": f"{short_number(scores.actual, 3)}, where {short_number(scores.predicted, 3)} was predicted",
        }
        if (first := scores.lift[0]).lift is not None:
            share = f"{percent(first.captured)} of all {model.schema.target.name}"
            figures["Lift"] = f"{first.lift:.1f}×: the highest tenth of the exposure holds {share}"
        return figures

    def key_figures(self, scores: RateScores) -> dict[str, str]:
        rates = {"predicted": short_number(scores.predicted, 3), "actual": short_number(scores.actual, 3)}
        return super().key_figures(scores) | rates

    def table(self, model: Trained, scores: RateScores) -> ScoreTable | None:
        title = f"{rate_name(model)}, in tenths of the exposure from the highest prediction down"
        return lift_table(title, scores.lift, partial(short_number, digits=3))

    def quality(self, model: Trained, scores: RateScores, where: str, baseline: str) -> Iterator[str]:
        if (first := scores.lift[0]).lift is not None:
            yield (
                f"{where}, the tenth of the exposure that it ranks highest has {times_text(first.lift)} times the "
                f"usual rate, and {percent(first.captured)} of all {model.schema.target.name}."
            )


def rate_name(model: Trained) -> str:
    exposure = model.schema.exposure
    assert exposure
    return f"{model.schema.target.name} per {'second' if exposure.is_duration else 'unit'} of {exposure.name}"


def _against_usual(model: Trained, rate: float) -> str:
    return f"{times_text(rate / (model.report.baseline[0] or 1))} times the usual rate"
