"""One self-contained page about a model."""

from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files

from treecli.analysis.importance import impurity_importance
from treecli.analysis.listing import Listing
from treecli.analysis.summary import commonest_mistakes
from treecli.export.cards import LOW, Painter, listing_for, tint
from treecli.export.options import ExportOptions
from treecli.export.svg import picture
from treecli.model.conditions import MISSING_FOOTER
from treecli.model.model import Trained
from treecli.model.scores import ClassificationScores
from treecli.views import wording
from treecli.views.curve import pruning_curve
from treecli.views.nodes import answer_text, support_text
from treecli.words import percent, short_number, visible

_MOST_NODES = 20_000
_DEEPEST = 400  # browsers flatten elements that are nested over 512 deep
_OPEN_NODES = 40
_PICTURED_NODES = 13
_TOP_COLUMNS = 15
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_BUTTON = (
    '<button type="button" onclick="document.querySelectorAll(\'.tree details\').forEach(node => node.open = {})">'
    "{}</button>"
)


def _text(text: str) -> str:
    return escape(visible(text))


def to_html(model: Trained, options: ExportOptions) -> str:
    listing, title = listing_for(model, options), _text(wording.title(model))
    style = files("treecli.export").joinpath("page.css").read_text("utf-8")
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<h1>{title}</h1>",
        _definitions(wording.facts(model)),
        *(f'<p class="warning">{_text(warning)}</p>' for warning in wording.warnings(model)),
        '<div class="panels">',
        *_score_sections(model),
        _importance_section(model),
        *_pruning_section(model),
        "</div>",
        _tree_section(listing),
        "</body>\n</html>\n",
    ]
    return "\n".join(parts)


def _section(heading: str, *content: str, caption: str = "") -> str:
    return "\n".join(
        [f"<section><h2>{_text(heading)}</h2>", *content, f'<p class="caption">{_text(caption)}</p></section>']
    )


def _definitions(values: dict[str, str]) -> str:
    return (
        "<dl>" + "".join(f"<dt>{_text(name)}</dt><dd>{_text(value)}</dd>" for name, value in values.items()) + "</dl>"
    )


def _table(header: Iterable[str], rows: Iterable[str]) -> str:
    heads = "".join(f"<th>{_text(name)}</th>" for name in header)
    return (
        f'<div class="scrolls"><table><tr>{heads}</tr>' + "".join(f"<tr>{row}</tr>" for row in rows) + "</table></div>"
    )


def _score_sections(model: Trained) -> Iterator[str]:
    if "train" not in model.report.scores:
        return
    train = model.report.scores["train"]
    kind, scores = wording.held_out_scores(model) or ("training", train)
    caption = f"On its own training rows the model scores {wording.headline(train)}."
    yield _section(f"{kind.capitalize()} scores", _definitions(wording.score_figures(model, scores)), caption=caption)
    if isinstance(scores, ClassificationScores):
        yield _confusion_section(scores, kind)


def _confusion_section(scores: ClassificationScores, kind: str) -> str:
    if len(scores.classes) > wording.LARGEST_MATRIX:
        rows = [
            f"<th>{_text(actual)}</th><td>{_text(answer)}</td><td>{short_number(count)}</td>"
            for actual, answer, count in commonest_mistakes(scores)
        ]
        return _section("Commonest mistakes", _table(["actual", "mistaken for", "rows"], rows))
    rows = []
    for name, counts, recall in zip(scores.classes, scores.confusion, scores.recall, strict=True):
        cells = (
            f'<td style="background:{tint(LOW, count / (sum(counts) or 1))}">{short_number(count)}</td>'
            for count in counts
        )
        rows.append(f"<th>{_text(name)}</th>{''.join(cells)}<td>{percent(recall)}</td>")
    rows.append("<th>precision</th>" + "".join(f"<td>{percent(share)}</td>" for share in scores.precision))
    caption = f"A row for each actual class, and a column for each {kind} prediction."
    return _section("Confusion matrix", _table(["", *scores.classes, "recall"], rows), caption=caption)


def _importance_section(model: Trained) -> str:
    features = impurity_importance(model).features[:_TOP_COLUMNS]
    bars = "".join(
        f'<span>{_text(feature.name)}</span><span class="figure">{percent(feature.importance, 1)}</span>'
        f'<span class="bar" style="width:{feature.importance / (features[0].importance or 1):.1%}"></span>'
        for feature in features
    )
    caption = "Each column's share of the impurity removed. This favours columns with many distinct values."
    return _section("Columns that matter", f'<div class="bars">{bars}</div>', caption=caption)


def _pruning_section(model: Trained) -> Iterator[str]:
    if model.report.pruning:
        loss = "Brier loss" if model.schema.classes else "squared error"
        caption = f"Cross-validated {loss}. The smallest tree that is about as good as the best is chosen."
        yield _section("Choosing the size", pruning_curve(model.report.pruning), caption=caption)


def _tree_section(whole: Listing) -> str:
    if whole.depth is None or whole.depth > _DEEPEST:
        whole.depth = _DEEPEST
    listing = whole.fitted_to(_MOST_NODES)
    ensemble = listing.model.ensemble
    heading = "The tree" if ensemble.is_single_tree else f"Tree {listing.number} of {len(ensemble.trees):,}"
    return _section(
        heading,
        f'<div class="picture">{picture(listing.fitted_to(_PICTURED_NODES))}</div>',
        f"<p>{_BUTTON.format('true', 'Expand all')} {_BUTTON.format('false', 'Collapse all')}</p>",
        '<div class="tree scrolls">',
        *_nodes(listing),
        "</div>",
        caption=MISSING_FOOTER,
    )


def _nodes(listing: Listing) -> Iterator[str]:
    painter, open_levels, unclosed = Painter(listing), listing.fitted_to(_OPEN_NODES).depth or 0, 0
    for visit in listing:
        node = visit.node
        closing, unclosed = "</details>" * (unclosed - visit.level), visit.level + bool(visit.question)
        side = "" if visit.yes is None else f"<i>{'Yes' if visit.yes else 'No'}</i> "
        answer = f'<mark style="background:{painter.fill(node)}">{_text(answer_text(listing, node))}</mark>'
        hidden = f", {visit.hidden_leaves:,} leaves not shown" if visit.hidden_leaves else ""
        support = f"<small>{support_text(listing, node)}{hidden}</small>"
        if visit.question:
            opening = "<details open>" if visit.level < open_levels else "<details>"
            yield f"{closing}{opening}<summary>{side}<b>{_text(visit.question.text())}</b> {answer} {support}</summary>"
        else:
            yield f'{closing}<div class="leaf">{side}{answer} {support}</div>'
    yield "</details>" * unclosed
