"""One self-contained page about a model: findings first, and how it was trained last."""

from collections.abc import Iterator, Sequence

from treecli.analysis.importance import TermImportance
from treecli.analysis.listing import Listing
from treecli.analysis.overview import Overview
from treecli.analysis.scorecard import Scorecard
from treecli.common.messages import percent
from treecli.data.derived.terms import quoted_term
from treecli.export.cards import Painter
from treecli.export.page.events import curves_section
from treecli.export.page.markup import definitions, filled, opening, page, panels, section, table, text
from treecli.export.page.scorecard import scorecard_section
from treecli.export.page.scores import chart_sections, score_sections
from treecli.export.page.tree import tree_section
from treecli.model.trained import Trained
from treecli.views import descriptions
from treecli.views.candidates import candidate_remarks, candidate_table
from treecli.views.effect import shown_outputs
from treecli.views.findings import findings
from treecli.views.nodes import figure_heading, figure_text, reading_notes
from treecli.views.score_wording import held_out_name
from treecli.views.svg.charts import effect_chart, pruning_chart
from treecli.views.warnings import warnings

_MOST_CATEGORIES = 15


def to_html(found: Overview, listing: Listing, card: Scorecard | None, title: str | None) -> str:
    """`listing` is the whole of the tree to list."""
    model, kind = found.model, descriptions.title(found.model)
    return page(
        title or kind,
        f'<h1>{text(title or descriptions.subject(model))}</h1>\n<p class="kind">{text(kind)}</p>',
        *opening(findings(found), (warning.text for warning in warnings(model))),
        *panels(*_segments_section(found), *curves_section(found)),
        *panels(*(chart_sections(model, found.evidence) if found.evidence else ()), *_importance_section(found)),
        *panels(*_effects_section(found), scorecard_section(card) if card else tree_section(listing, found.listing)),
        *panels(
            *score_sections(found),
            section("Training", definitions(descriptions.facts(model))),
            *_candidates_section(model),
            *_pruning_section(model),
        ),
    )


def _segments_section(found: Overview) -> Iterator[str]:
    if not found.segments:
        return
    model, listing, rows = found.model, found.segmented, []
    is_mimicked = found.fidelity is not None
    painter = Painter(listing, [one.figure for one in found.segments if is_mimicked and one.figure is not None])
    answers = painter.by_class or bool(listing.classes and model.decision.cutoff)
    rules = dict(listing.rules())
    for number, one in enumerate(found.segments, 1):
        conditions = (condition.in_words(_MOST_CATEGORIES) for condition in rules[one.node])
        rule = " ".join(f"<span>{'<i>and</i> ' * bool(at)}{text(words)}</span>" for at, words in enumerate(conditions))
        fill = painter.fill(one.node, one.figure)
        rule = f"<b>{number}.</b> {rule}" if found.survival_curves else rule
        cells = [*descriptions.segment_facts(one).values(), *[str(one.prediction)] * answers]
        figure = f"<mark {filled(fill)}>{figure_text(listing, one.figure)}</mark>"
        rows.append(f"<td>{rule}</td><td>{figure}</td>" + "".join(f"<td>{text(cell)}</td>" for cell in cells))
    header = [
        "rows where",
        figure_heading(listing.model),
        *descriptions.segment_facts(found.segments[0]),
        *["answer"] * answers,
    ]
    is_training = found.seen > 0.95 and not model.survival  # whose figures with no rows are estimates
    caption = [descriptions.counted_on(model, found.given.source if found.given and not is_training else None)]
    if is_mimicked:
        caption.append(
            f"The segments come from a small tree fitted to the model's answers on these rows, which accounts for "
            f"{percent(found.fidelity)} of how those vary."
        )
    elif listing.is_cut:
        caption.append("They come from the strongest questions of the tree.")
    caption += reading_notes(model)
    yield section(
        descriptions.segments_title(listing), table("segments", header, rows), caption=" ".join(caption), wide=True
    )


def _importance_section(found: Overview) -> Iterator[str]:
    if not found.columns:
        return
    bars = "".join(
        f'<span>{text(column.name)}</span><span class="figure">{percent(column.importance, 1)}</span>'
        f'<span class="bar" style="width:{column.importance / found.columns[0].importance:.1%}"></span>'
        + (f'<small class="terms">{text(_term_list(column.terms))}</small>' if column.terms else "")
        for column in found.columns
    )
    caption = "Each column's share of what the questions gained. This favours columns with many distinct values."
    if found.method == "held_out":
        caption = "Each column's share of the error that the model removes on held-out rows."
    yield section("Columns that matter", f'<div class="bars">{bars}</div>', caption=caption)


def _term_list(terms: Sequence[TermImportance]) -> str:
    return ", ".join(quoted_term(one.term) for one in terms)


def _candidates_section(model: Trained) -> Iterator[str]:
    if model.report.candidates:
        header, *rows = candidate_table(model)
        cells = ["".join(f"<td>{text(cell)}</td>" for cell in row) for row in rows]
        yield section("Models tried", table("candidates", header, cells), caption=" ".join(candidate_remarks(model)))


def _effects_section(found: Overview) -> Iterator[str]:
    if not found.effects:
        return
    figures = [effect.means[:, shown_outputs(effect)] for effect in found.effects]
    reach = min(map(float, (part.min() for part in figures))), max(map(float, (part.max() for part in figures)))
    charts = "".join(
        f"<figure><h3>{text(effect.column.name)}</h3>{effect_chart(effect, reach=reach)}</figure>"
        for effect in found.effects
    )
    caption = (
        "The mean prediction with one column set to each value, and all else as it is; a dashed line is the average. "
        + "A text has each of its leading terms added. " * any(effect.terms for effect in found.effects)
        + "Of many categories, the commonest are shown. This is what the model does, and proves no cause."
    )
    yield section("What the leading columns do", f'<div class="effects">{charts}</div>', caption=caption, wide=True)


def _pruning_section(model: Trained) -> Iterator[str]:
    if model.report.pruning:
        loss = f"{held_out_name(model, 'cv')} {model.objective.loss_name}"
        caption = "The smallest tree that is about as good as the best is chosen."
        yield section("Choosing the size", pruning_chart(model.report.pruning, loss), caption=caption)
