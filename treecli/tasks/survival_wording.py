"""Hazards, shares left and their scores in plain words."""

import math
import re
from collections.abc import Iterator

import numpy as np

from treecli.common.messages import counted, exact_number, percent, rate_text, short_number, times_text
from treecli.data.schema import Column
from treecli.model.metrics.scores import SurvivalScores
from treecli.model.survival import Survival, share_left
from treecli.model.trained import Trained
from treecli.model.trees.node_stats import NodeStats
from treecli.tasks.base import ScoreTable, TaskWording

_UNIT = re.compile(r"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))(?i:(second|minute|hour|day|week|month|year)s?)(?![a-z])")


class SurvivalWording(TaskWording[SurvivalScores]):
    def subject(self, model: Trained) -> str:
        return f"{model.schema.target.name} until {event_text(model)}"

    def leaf(self, model: Trained, stats: NodeStats, answer: float) -> str:
        return self.answer(model, answer)

    def figure(self, model: Trained, stats: NodeStats, value: float | None) -> str:
        return "n/a" if value is None else f"{times_text(value)}×"

    def answer(self, model: Trained, value: float) -> str:
        return f"{times_text(value)} times the usual rate"

    def outlook(self, model: Trained, value: float) -> str:
        return _left_text(model, math.exp(-value * _survival(model).horizon_hazard))

    def support(self, model: Trained, stats: NodeStats, node: int) -> list[str]:
        survival, (rows,) = _survival(model), super().support(model, stats, node)
        events, (left,) = survival.events_in(stats, node), share_left(stats, node, np.array([survival.horizon_hazard]))
        return [rows if events is None else f"{counted(events, 'event')} in {rows}", _left_text(model, left)]

    def segments_caption(self, model: Trained, source: str | None) -> str:
        origin = f"Counted on {source}." if source else "Rates, shares left and medians are the tree's estimates."
        return (
            f"{origin} Left is the share {after(model, _survival(model).horizon)}. The median is when half are left, "
            "or n/a if that is later than any was watched."
        )

    def card_notes(self, model: Trained) -> list[str]:
        survival = _survival(model)
        baseline = short_number(survival.horizon_hazard)
        return [f"The share left {after(model, survival.horizon)} is exp(-{baseline} × exp(sum))."]

    def figure_heading(self, model: Trained) -> str:
        return "rate"

    def figure_name(self, model: Trained, positive: int | None) -> str:
        return f"relative rate of {event_text(model)}"

    def output(self, model: Trained) -> str:
        return f"the {self.figure_name(model, None)}"

    def notes(self, model: Trained) -> list[str]:
        return [f"An event is {event_text(model)}, and those left have not had it. The usual rate is a typical row's."]

    def training_rows(self, model: Trained, stats: NodeStats, weighted: str) -> str:
        survival = _survival(model)
        return (
            f"{weighted}, of which {survival.events:,} ended in {event_text(model)}. "
            f"Of typical rows, it expects {self.outlook(model, 1.0)}"
        )

    def headline(self, figure: float) -> str:
        return "n/a" if math.isnan(figure) else f"{figure:.3f}"

    def guess(self, model: Trained, scores: SurvivalScores, by_earlier_rows: bool) -> str:
        return "the usual rate"

    def side_figures(self, scores: SurvivalScores) -> str:
        return (
            "" if scores.concordance is None else f": it tells who is first in {percent(scores.concordance)} of pairs"
        )

    def all_figures(self, model: Trained, scores: SurvivalScores, headline: str) -> dict[str, str]:
        return {"Concordance": headline, "Events": f"{scores.events:,} with {event_text(model)}"}

    def group_figures(self, scores: SurvivalScores) -> dict[str, str]:
        return {"events": f"{scores.events:,}"} | self.key_figures(scores)

    def table(self, model: Trained, scores: SurvivalScores) -> ScoreTable:
        return ScoreTable(
            f"Share with {event_text(model)} {after(model, scores.within)}, from the riskiest rows down",
            ["group", "rows", "events", "predicted", "actual"],
            [
                [str(at), f"{one.rows:,}", f"{one.events:,}", rate_text(one.predicted), rate_text(one.actual)]
                for at, one in enumerate(scores.calibration, 1)
            ],
            [one.actual or 0 for one in scores.calibration],
        )

    def quality(self, model: Trained, scores: SurvivalScores, where: str, baseline: str) -> Iterator[str]:
        yield f"{where}, it tells which of two rows has the event first {percent(scores.concordance)} of the time."
        first, last = scores.calibration[0], scores.calibration[-1]
        if first is not last and first.actual is not None and last.actual is not None:
            yield (
                f"Of the rows that it ranks riskiest, {percent(1 - first.actual)} were left "
                f"{after(model, scores.within)}, against {percent(1 - last.actual)} of the safest."
            )


def _survival(model: Trained) -> Survival:
    assert model.survival
    return model.survival


def _left_text(model: Trained, share: float) -> str:
    return f"{percent(share)} left {after(model, _survival(model).horizon)}"


def event_text(model: Trained) -> str:
    column = model.schema.companion
    assert column
    return f"{column.name} = {column.vocabulary.names[1]}"


def after(model: Trained, time: float) -> str:
    """Such as `after 5 years`, if the target's cells or its name give a unit."""
    number = f"{time:,.0f}" if time >= 1000 and time.is_integer() and time < 1e15 else exact_number(time)
    unit = _unit_of(model.schema.target)
    return f"after {number} {unit}{'s' * (time != 1)}" if unit else f"at {model.schema.target.name} {number}"


def _unit_of(column: Column) -> str | None:
    found = _UNIT.search("seconds" if column.is_duration else " ".join([*column.units, column.name]))
    return found[1].lower() if found else None
