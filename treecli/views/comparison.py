"""What `compare` prints."""

from collections.abc import Iterator

from msgspec import UnsetType

from treecli.analysis.compare import ComparedModel, Comparison
from treecli.analysis.tree_differences import QuestionChange
from treecli.common.messages import counted, rate_text, short_number, some, spell
from treecli.model.ensemble import KIND_NAMES
from treecli.tasks import task_of
from treecli.views.descriptions import rows_of
from treecli.views.text import Lines, dim, headings, line
from treecli.views.warnings import seen_rows_text
from treecli.views.wrapping import Cell, aligned, hanging

_MOST_CHANGES, _MOST_CATEGORIES, _LONGEST_RULE = 6, 3, 70
_VERDICTS = {"better": "is better than", "worse": "is worse than", "same": "cannot be told from"}


def comparison_lines(found: Comparison, data: object) -> Lines:
    first, *others = found.results
    wording = task_of(first.scores).wording
    yield line((f"Scores for {wording.subject(found.models[0])} on {rows_of(first.scores.rows, data)}", "bold"))
    figures = [
        {"kind": KIND_NAMES[model.ensemble.kind], found.loss: short_number(one.loss)} | wording.key_figures(one.scores)
        for model, one in zip(found.models, found.results, strict=True)
    ]
    titles = [name for name in figures[0] if all(name in own for own in figures)]
    rows: list[list[Cell]] = [
        [one.file, *map(own.__getitem__, titles)] for one, own in zip(found.results, figures, strict=True)
    ]
    yield from aligned([[*headings("model", *titles)], *rows], "~<" + ">" * (len(titles) - 1))
    for at, one in enumerate(others, 1):
        yield line()
        verdict, *reasons = _sentences(found, one)
        yield line(
            (verdict, "bold yellow" if one.verdict == "unfair" else "bold"), *(" " + reason for reason in reasons)
        )
        if at in found.questions:
            yield from _question_lines(found.questions[at], first.file)
    if found.group:
        yield line()
        yield dim(f"The rows of one {found.group} count as one, and there are {found.units:,}.")


def _sentences(found: Comparison, one: ComparedModel) -> Iterator[str]:
    first = found.results[0]
    if one.verdict == "unfair":
        yield f"It is unfair to compare {one.file} with {first.file}."
        for file, seen in {own.file: own.seen for own in (first, one) if own.seen}.items():
            yield f"{file} trained on {seen_rows_text(seen)}."
        yield "Give rows that neither has seen."
    else:
        yield f"{one.file} {_VERDICTS[str(one.verdict)]} {first.file}."
        if one.loss_change:
            yield _change_text(found.loss, one.loss_change, first.loss, one.interval)
    if not one.changed:
        yield "It gives every row the same answer."
    else:
        by = "" if isinstance(one.moved, UnsetType) else f", by {short_number(one.moved / one.changed, 3)} on average"
        yield f"It answers {rate_text(one.changed)} of rows differently{by}."


def _change_text(name: str, change: float, base: float, interval: list[float] | None) -> str:
    size = short_number(abs(change), 2) + (f" ({rate_text(abs(change) / base)})" if abs(change) < 10 * base else "")
    text = f"Its {name} is {size} {'higher' if change > 0 else 'lower'}"
    if not interval:
        return f"{text}, but these rows are too few to tell by."
    low, high = ("+" * (end > 0) + short_number(end, 2) for end in interval)
    return f"{text}, and the change is {low} to {high} with 95% confidence."


def _question_lines(changes: list[QuestionChange], first: str) -> Lines:
    if not changes:
        yield line("The two trees ask the same questions.")
        return
    yield line(f"The trees differ in {counted(len(changes), 'place')}:")
    for one in changes[:_MOST_CHANGES]:
        rule = " and ".join(condition.in_words(_MOST_CATEGORIES) for condition in one.path)
        where = f"Where {rule}" if len(rule) <= _LONGEST_RULE else f"At node {one.node} of {first}"
        yield hanging(["  "], "  ", [dim(f"{where} ({rate_text(one.share)} of rows)" if one.node else "At the top")])
        before = one.before.text(_MOST_CATEGORIES) if one.before else "a leaf"
        yield hanging(["    "], "      ", [before, dim(" → "), _new_question(one)])
    if len(changes) > _MOST_CHANGES:
        yield dim(f"  … and {len(changes) - _MOST_CHANGES:,} more, which {spell('json')} has.")


def _new_question(change: QuestionChange) -> str:
    """A list of categories is cut short, so what differs in it is named."""
    if not change.now:
        return "a leaf"
    old, new = set(change.before.category_names if change.before else ()), set(change.now.category_names)
    if not change.is_adjustment or old == new:
        return change.now.text(_MOST_CATEGORIES)
    edits = {"with": sorted(new - old), "without": sorted(old - new)}
    return "the same, but " + ", and ".join(
        f"{word} {some(own, _MOST_CATEGORIES)}" for word, own in edits.items() if own
    )
