"""The page's sections on how the model fared."""

from collections.abc import Iterator

from treecli.analysis.overview import Evidence, Overview
from treecli.common.messages import counted, percent, short_number
from treecli.export.page.events import calibration_sections
from treecli.export.page.markup import definitions, filled, section, table, text
from treecli.model.metrics.scores import ClassificationScores
from treecli.model.trained import Trained
from treecli.tasks.classification_wording import commonest_mistakes
from treecli.views import score_wording
from treecli.views.descriptions import LARGEST_MATRIX
from treecli.views.svg import charts
from treecli.views.svg.marks import ramp
from treecli.views.warnings import seen_remarks


def _rows(evidence: Evidence) -> str:
    return f"On {evidence.source or 'held-out rows'}."


def chart_sections(model: Trained, evidence: Evidence) -> Iterator[str]:
    scores, curves, target, rows = evidence.scores, evidence.curves, model.schema.target.name, _rows(evidence)
    if curves.spreads:
        caption = "Each dot is the mean of some rows with like predictions, and its bar spans the middle 80% of them."
        yield section(
            "Predicted against true", charts.spread_chart(curves.spreads, target), caption=f"{caption} {rows}"
        )
    if not isinstance(scores, ClassificationScores):
        yield from calibration_sections(model, scores, rows)
        return
    positive = f"{target} = {scores.positive}"
    if scores.lift and curves.roc:
        caption = "What working down the ranked list catches. The dashed line is picking at random."
        yield section("Gains", charts.gains_chart(scores.lift, positive), caption=f"{caption} {rows}")
        caption = "Catches against false alarms, as the threshold falls. The nearer the top left, the better."
        yield section("ROC curve", charts.roc_chart(curves.roc, scores.auc, positive), caption=f"{caption} {rows}")
        caption = "Each dot is a tenth of the rows. On the dashed line, a probability can be taken at its word."
        predicted = "weighted " * model.is_reweighted + "predicted probability"
        points = [(band.predicted, band.actual) for band in scores.lift]
        chart = charts.calibration_chart(points, predicted, f"actual rate of {positive}")
        yield section("Calibration", chart, caption=f"{caption} {rows}")
    if scores.positive is None:
        yield _confusion_section(scores, rows)


def _confusion_section(scores: ClassificationScores, caption: str) -> str:
    if len(scores.classes) > LARGEST_MATRIX:
        rows = [
            f"<th>{text(actual)}</th><td>{text(answer)}</td><td>{short_number(count)}</td>"
            for actual, answer, count in commonest_mistakes(scores)
        ]
        return section("Commonest mistakes", table("matrix", ["actual", "mistaken for", "rows"], rows), caption=caption)
    rows = []
    for name, counts, recall in zip(scores.classes, scores.confusion, scores.recall, strict=True):
        cells = (f"<td {filled(ramp(count / (sum(counts) or 1) / 2))}>{short_number(count)}</td>" for count in counts)
        rows.append(f"<th>is {text(name)}</th>{''.join(cells)}<td>{percent(recall)}</td>")
    rows.append("<th>right</th>" + "".join(f"<td>{percent(share)}</td>" for share in scores.precision))
    if scores.positive is not None:
        at = "the likelier class" if scores.threshold is None else f"a threshold of {short_number(scores.threshold, 3)}"
        caption = f"By {at}. {caption}"
    header = ["", *(f"said {name}" for name in scores.classes), "caught"]
    return section("Answers against the truth", table("matrix", header, rows), caption=caption)


def score_sections(found: Overview) -> Iterator[str]:
    model, train = found.model, found.model.report.scores.get("train")
    if given := found.given:
        caption = " ".join([counted(given.scores.rows, "row") + ".", *seen_remarks(model, found.seen)])
        yield section(
            f"Scores on {given.source}", definitions(score_wording.score_figures(model, given.scores)), caption=caption
        )
    if held_out := model.report.held_out:
        caption = (
            f"On its own training rows its {train.headline_name} is {score_wording.headline(train)}." if train else ""
        )
        figures = definitions(score_wording.score_figures(model, held_out[1], is_own=True))
        yield section(
            f"{score_wording.held_out_name(model, held_out[0]).capitalize()} scores", figures, caption=caption
        )
    elif train:
        yield section(
            "Training scores", definitions(score_wording.score_figures(model, train)), caption="These flatter it."
        )
    evidence = found.evidence
    if evidence and isinstance(evidence.scores, ClassificationScores) and evidence.scores.positive is not None:
        yield _confusion_section(evidence.scores, _rows(evidence))
