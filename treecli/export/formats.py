"""The table of export formats."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from treecli.common.messages import Note, TreecliError, UsageError, missing_package, quoted, spell
from treecli.export.cards import card_to_draw, listing_for
from treecli.export.dot import to_dot
from treecli.export.lowering import Program
from treecli.export.options import ExportOptions
from treecli.export.python import to_python
from treecli.export.sql.query import to_sql
from treecli.export.svg import to_svg
from treecli.io.options import Data, ReadOptions
from treecli.model.points import PointsOptions
from treecli.model.trained import Trained
from treecli.views.descriptions import rows_named

if TYPE_CHECKING:
    from treecli.analysis.overview import Surrogate


class ExportRequest(NamedTuple):
    model: Trained  # with the decision to export
    options: ExportOptions
    data: Data | None
    reading: ReadOptions
    surrogate: "Surrogate"
    note: Note


@dataclass(frozen=True)
class Format:
    write: Callable[[ExportRequest], str | bytes]
    suffixes: tuple[str, ...]
    options: tuple[str, ...]


def _code(printer: Callable[[Program, ExportOptions], str | bytes], suffix: str, *options: str) -> Format:
    """A format that predicts."""

    def write(request: ExportRequest) -> str | bytes:
        program = Program(request.model, request.options, request.note)
        code = printer(program, request.options)
        for warning in program.warnings:
            request.note(warning)
        if not request.options.proba and (answer := program.only_answer) is not None:
            cures = f"{spell('cost_ratio')} or {spell('threshold')}"
            request.note(f"It answers {quoted(answer)} for every row. To tell the rows apart, give {cures}.")
        return code

    return Format(write, (suffix,), ("proba", *options))


def _picture(draw: Callable[[Trained, ExportOptions], str], *suffixes: str) -> Format:
    return Format(lambda request: draw(request.model, request.options), suffixes, ("tree", "depth", "title"))


def _to_svg(model: Trained, options: ExportOptions) -> str:
    if not (card := card_to_draw(model, options)):
        return to_svg(model, options)
    from treecli.views.svg.terms import terms_picture

    return terms_picture(card, options.title)


def _to_page(request: ExportRequest) -> str:
    # The page's analyses and charts would slow the start of every other export.
    from treecli.analysis.overview import overview
    from treecli.export.page.report import to_html

    model, options, data, reading, surrogate, note = request
    listing, card = listing_for(model, options), card_to_draw(model, options)
    if data is None:
        return to_html(overview(listing, None, None, surrogate), listing, card, options.title)
    from treecli.data.labelled import read_labelled  # pandas, which the other exports can do without

    rows = read_labelled(data, model.schema, model.used_features, reading, note)
    return to_html(overview(listing, rows, rows_named(data), surrogate), listing, card, options.title)


def _to_onnx(program: Program, options: ExportOptions) -> bytes:
    try:
        from treecli.export.onnx.model import to_onnx
    except ImportError:
        raise TreecliError(missing_package("onnx", "ONNX")) from None
    return to_onnx(program)


_POINTS = tuple(vars(PointsOptions()))
FORMATS = {
    "sql": _code(to_sql, ".sql", "table", "keep", "dialect", "interval", *_POINTS),
    "python": _code(to_python, ".py", "interval"),
    "onnx": _code(_to_onnx, ".onnx"),
    "dot": _picture(to_dot, ".dot", ".gv"),
    "svg": _picture(_to_svg, ".svg"),
    "html": Format(_to_page, (".html", ".htm"), ("tree", "depth", "title", "data", *_POINTS)),
}


def exporter(
    model: Trained,
    name: str,
    options: ExportOptions,
    data: Data | None,
    reading: ReadOptions,
    surrogate: "Surrogate",
    note: Note,
) -> Callable[[], str | bytes]:
    """Checks the request, and returns what writes the export."""
    if name not in FORMATS:
        raise UsageError(f"There is no format {quoted(name)}. {spell('format')} takes {', '.join(FORMATS)}.")
    for option in options.given + ["data"] * (data is not None):
        if option not in FORMATS[name].options:
            takers = [other for other, form in FORMATS.items() if option in form.options]
            raise UsageError(f"{spell(option)} is not for {name}, only for {', '.join(takers)}.")
    if options.proba:
        model.require_classes(spell("proba"))
    is_for_people = "tree" in FORMATS[name].options
    model = model.deciding(options, ranks=is_for_people)
    model = model.told_at(options) if is_for_people else model
    return partial(FORMATS[name].write, ExportRequest(model, options, data, reading, surrogate, note))
