"""A tree's leaves as a table, and the questions that a node might have asked."""

from treecli.analysis.competitors import Competitor
from treecli.analysis.listing import Listing
from treecli.analysis.segments import Segment
from treecli.common.messages import short_number, spell
from treecli.model.conditions import question_at
from treecli.views.descriptions import counted_on, segment_facts, segments_title
from treecli.views.nodes import figure_heading, figure_text, reading_notes
from treecli.views.text import Lines, class_style, dim, headings, line
from treecli.views.tree import ensemble_heading
from treecli.views.wrapping import Cell, aligned

_BRIEF_SEGMENTS, _BRIEF_CATEGORIES = 20, 6


def segment_lines(listing: Listing, segments: list[Segment], source: str | None, is_brief: bool) -> Lines:
    """The table of segments. `source` names the rows that were counted, if they are not training's."""
    model = listing.model
    rules, (most, most_categories) = (
        dict(listing.rules()),
        (_BRIEF_SEGMENTS, _BRIEF_CATEGORIES) if is_brief else (None, None),
    )
    # Unless the answers part ways, the rate says it all.
    answers = bool(listing.classes) and (
        model.decision.positive is None or len({one.prediction for one in segments}) > 1
    )
    titles = ["node", figure_heading(model), *segment_facts(segments[0]), *["answer"] * answers]
    rows: list[list[Cell]] = [[*headings(*titles, "rule")]]
    for one in segments[:most]:
        row: list[Cell] = [dim(str(one.node)), (figure_text(listing, one.figure), "bold")]
        row += segment_facts(one).values()
        if answers:
            row.append((str(one.prediction), class_style(int(listing.answers[one.node]))))
        phrases = [
            line(dim("and " * bool(at)), part.in_words(most_categories)) for at, part in enumerate(rules[one.node])
        ]
        rows.append([*row, phrases or one.rule])
    yield from ensemble_heading(listing)
    yield line((segments_title(listing), "bold"))
    yield from aligned(rows, ">" * (len(titles) - answers) + "<" * answers + "~")
    if most and len(segments) > most:
        yield dim(f"… and {len(segments) - most:,} more. {spell('depth', 'N')} gives fewer, and a pipe gets all.")
    yield line()
    yield from map(dim, [counted_on(model, source), *reading_notes(model)])


def competitor_lines(listing: Listing, competitors: list[Competitor]) -> Lines:
    node, model = listing.top, listing.model
    if not competitors:
        yield line(f"No question improves node {node} on these rows.")
        return
    own = question_at(listing.tree, node, model.schema) if listing.tree.is_split[node] else None
    rows: list[list[Cell]] = [[*headings("gain", "question")]]
    for one in competitors:
        mark = "  ← the tree's" if own and own.text() == one.question else ""
        rows.append([short_number(one.gain, 3), line(one.question, dim(mark))])
    yield line((f"The best questions at node {node}", "bold"))
    yield from aligned(rows, ">~")
    yield line()
    impurity = "weighted " * model.balances_classes + model.ensemble.objective.name.replace("_", " ")
    yield dim(f"Gain is the fall in {impurity} on the given rows that reach the node.")
    if own and own.text() not in (one.question for one in competitors):
        yield dim(f"The tree asks: {own.text(8)}")
