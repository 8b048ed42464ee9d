"""Tree size against cross-validated loss."""

from treecli.common.messages import exact_number, short_number, spell
from treecli.model.trained import Trained
from treecli.views.score_wording import held_out_name
from treecli.views.text import Fragment, Lines, bar_length, dim, headings, line
from treecli.views.wrapping import aligned


def pruning_lines(model: Trained) -> Lines:
    table = model.report.pruning
    worst = max(size.loss for size in table)
    rows: list[list[Fragment]] = [[*headings("leaves", "alpha", model.objective.loss_name, "", "", "")]]
    for size in table:
        style = "bold magenta" if size.chosen else ""
        figures = f"{size.leaves:,}", exact_number(size.alpha), short_number(size.loss)
        rows.append(
            [
                *((figure, style) for figure in figures),
                (f"± {short_number(size.standard_error, 2)}", "dim"),
                ("█" * bar_length(size.loss, worst, 20), style or "cyan"),
                ("← chosen" if size.chosen else "", style),
            ]
        )
    yield from aligned(rows, ">>><<<")
    yield line()
    yield dim(f"Loss is {held_out_name(model, 'cv')}, and ± is the standard error of its difference from the best.")
    yield dim(_choice_text(model))


def _choice_text(model: Trained) -> str:
    another = f"`fit {spell('ccp_alpha')}` takes another."
    table = model.report.pruning
    if table[0].loss - min(size.loss for size in table) <= table[0].standard_error and not table[0].chosen:
        return f"One leaf loses no more, but the chosen tree ranks rows clearly better than chance. {another}"
    margin = "what the whole table's would be" if model.report.out_of_core else "one of those"
    return f"The smallest tree within {margin} is chosen. {another}"
