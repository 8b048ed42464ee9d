"""Columns ranked, with bars."""

from treecli.analysis.importance import Importance
from treecli.common.messages import percent, short_number, spell
from treecli.data.derived.terms import quoted_term
from treecli.views.text import Fragment, Lines, bar_length, dim, line
from treecli.views.wrapping import aligned


def bar_lines(importance: Importance) -> Lines:
    largest = max(feature.importance for feature in importance.features)
    if importance.method == "held_out" and not largest:
        return iter([line("No column lowers the loss on held-out rows.")])
    rows: list[list[Fragment]] = []
    for feature in importance.features:
        amount = feature.importance
        bar = ("█" * bar_length(amount, largest), "cyan")
        if feature.spread is not None:
            rows.append([feature.name, short_number(amount, 3), (f"± {short_number(feature.spread, 2)}", "dim"), bar])
        else:
            rows.append([feature.name, percent(amount, 1), bar])
        for one in feature.terms or ():
            bar = ("█" * bar_length(one.importance, largest), "dim")
            rows.append([f"  · {quoted_term(one.term)}", (percent(one.importance, 1), "dim"), bar])
    return aligned(rows, "~><<"[: len(rows[0])])


def importance_lines(importance: Importance, hidden: int) -> Lines:
    yield from bar_lines(importance)
    if hidden:
        yield dim(f"… and {hidden:,} more; {spell('top', 'N')} shows N.")
    yield line()
    if importance.loss:
        yield dim(f"Rise in {importance.loss} when the column is shuffled, ± its standard deviation over the repeats.")
    elif importance.method == "held_out":
        yield dim(
            f"Each column's share of the loss removed on held-out rows. {spell('impurity')} counts training rows."
        )
    else:
        yield dim(f"Impurity favours columns with many distinct values; {spell('data', 'FILE')} is fairer.")
