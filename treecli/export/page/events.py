"""The page's sections on rates and on times to an event."""

from collections.abc import Iterator

from treecli.analysis.overview import Overview
from treecli.export.page.markup import section
from treecli.model.metrics.scores import RateScores, Scores, SurvivalScores
from treecli.model.trained import Trained
from treecli.tasks.rate_wording import rate_name
from treecli.tasks.survival_wording import after, event_text
from treecli.views.svg.charts import calibration_chart
from treecli.views.svg.survival import survival_chart


def calibration_sections(model: Trained, scores: Scores, rows: str) -> Iterator[str]:
    if isinstance(scores, RateScores):
        points = [(band.predicted, band.actual) for band in scores.lift]
        chart = calibration_chart(points, "predicted rate", f"actual {rate_name(model)}", percents=False)
        caption = "Each dot is a tenth of the exposure. On the dashed line, a rate can be taken at its word."
        yield section("Calibration", chart, caption=f"{caption} {rows}")
    if isinstance(scores, SurvivalScores):
        points = [(one.predicted, one.actual) for one in scores.calibration if one.actual is not None]
        actual = f"share with {event_text(model)} {after(model, scores.within)}"
        caption = "Each dot is some rows of like risk. On the dashed line, a risk can be taken at its word."
        if points:
            yield section(
                "Calibration", calibration_chart(points, "predicted risk", actual), caption=f"{caption} {rows}"
            )


def curves_section(found: Overview) -> Iterator[str]:
    if found.survival_curves:
        caption = "As the model expects them."
        if found.given:
            caption = f"Kaplan-Meier estimates on {found.given.source}. Each ends at its longest time watched."
        yield section(
            "How many of each segment are left",
            survival_chart(found.survival_curves, found.model),
            caption=f"{caption} The numbers are those of the segments above.",
            wide=True,
        )
