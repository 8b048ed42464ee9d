"""What each of some thresholds would flag, and cost."""

from itertools import groupby

from treecli.analysis.evaluate import Evaluation, ThresholdScores
from treecli.common.messages import counted, exact_number, percent, short_number
from treecli.tasks.classification_wording import positive_text, probability_text
from treecli.views.text import Lines, dim, headings, line
from treecli.views.wrapping import Cell, aligned


def threshold_lines(found: Evaluation, thresholds: list[ThresholdScores]) -> Lines:
    model, ratio = found.model, found.cost_ratio
    least = min(one.cost or 0 for one in thresholds)
    rows: list[list[Cell]] = [[*headings("threshold", "flagged", "precision", "recall", "cost" if ratio else "", "")]]
    for _, same in groupby(thresholds, lambda one: one.flagged):  # a small tree has few probabilities
        own = list(same)
        first, is_cheapest = own[0], bool(ratio) and own[0].cost == least
        marks = ["cheapest here"] * is_cheapest + ["in use"] * any(
            one.threshold == model.decision.threshold for one in own
        )
        cells = [
            " to ".join(dict.fromkeys(short_number(one.threshold, 3) for one in (first, own[-1]))),
            *(percent(share, 1) for share in (first.flagged, first.precision, first.recall)),
            "" if first.cost is None else short_number(first.cost, 3) if first.cost < 0.01 else f"{first.cost:,.3f}",
            f"← {', '.join(marks)}" if marks else "",
        ]
        rows.append([(cell, "bold" if marks else "") for cell in cells])
    positive = positive_text(model)
    yield line((f"Thresholds for {positive} on {counted(found.scores.rows, 'row')}", "bold"))
    yield from aligned(rows, ">>>>><")
    yield line()
    probability = probability_text(model)
    yield dim(
        f"A row is flagged from that {probability} up. Precision is the share of flagged rows that have "
        f"{positive}, and recall the share of all such rows that are flagged."
    )
    if ratio:
        yield dim(f"Cost is per row: 1 for a false alarm, and {exact_number(ratio)} for a miss.")
