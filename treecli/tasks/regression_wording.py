"""A regression's predictions and scores in plain words."""

import math
from collections.abc import Iterator

from treecli.common.messages import digits_for, percent, short_number
from treecli.model.metrics.scores import RegressionScores
from treecli.model.trained import Trained
from treecli.model.trees.node_stats import NodeStats
from treecli.tasks.base import TaskWording


class RegressionWording(TaskWording[RegressionScores]):
    def leaf(self, model: Trained, stats: NodeStats, answer: float) -> str:
        return self.figure(model, stats, answer)

    def figure(self, model: Trained, stats: NodeStats, value: float | None) -> str:
        """With enough digits to tell predictions apart when they share a large offset."""
        mean = model.report.baseline[0] if model.ensemble.is_boosted else float(stats.predictions[0])
        return short_number(value, digits_for(mean, stats.criterion.spread(mean, float(stats.impurities[0]))))

    def figure_name(self, model: Trained, positive: int | None) -> str:
        return f"{model.ensemble.objective.average} {model.schema.target.name}"

    def output(self, model: Trained) -> str:
        return f"the predicted {model.schema.target.name}"

    def training_rows(self, model: Trained, stats: NodeStats, weighted: str) -> str:
        mean = self.figure(model, stats, model.report.baseline[0])
        return f", in which {model.schema.target.name} averages {mean}{weighted}"

    def headline(self, figure: float) -> str:
        return short_number(figure)

    def guess(self, model: Trained, scores: RegressionScores, by_earlier_rows: bool) -> str:
        return "the median" if scores.metric == "mae" else "the mean"

    def side_figures(self, scores: RegressionScores) -> str:
        text = "" if scores.r2 is None else f", R2 {scores.r2:.3f}"
        text += f", RMSE {short_number(scores.rmse)}" * (scores.metric == "mae")
        return text + f", deviance {short_number(scores.deviance)}" * (scores.deviance is not None)

    def all_figures(self, model: Trained, scores: RegressionScores, headline: str) -> dict[str, str]:
        figures = {scores.headline_name: headline}
        figures |= {"RMSE": short_number(scores.rmse)} if scores.metric == "mae" else {"MAE": short_number(scores.mae)}
        figures["R2"] = short_number(scores.r2, 3)
        if scores.deviance is not None:
            figures["Deviance"] = short_number(scores.deviance)
        if scores.mape is not None:
            figures["MAPE"] = percent(scores.mape, 1)
        if scores.bias is not None:
            figures["Bias"] = f"{short_number(scores.bias, 3)}, as predicted minus true"
        return figures

    def key_figures(self, scores: RegressionScores) -> dict[str, str]:
        errors = {"RMSE": short_number(scores.rmse), "MAE": short_number(scores.mae)}
        bias = round(scores.bias or 0, 2 - math.floor(math.log10(scores.rmse or 1))) + 0.0  # the rest is noise
        return errors | {"R2": "n/a" if scores.r2 is None else f"{scores.r2:.3f}", "bias": short_number(bias, 3)}

    def group_notes(self, model: Trained) -> list[str]:
        return ["Bias is predicted minus true, on average."]

    def quality(self, model: Trained, scores: RegressionScores, where: str, baseline: str) -> Iterator[str]:
        explains = f", and it explains {percent(scores.r2)} of the variation" if scores.r2 and scores.r2 > 0 else ""
        yield f"{where}, its predictions are off by {short_number(scores.mae, 3)} on average{explains}."
