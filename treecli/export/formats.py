"""The table of export formats."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from treecli.errors import TreecliError, UsageError, missing_extra
from treecli.export.dot import to_dot
from treecli.export.html import to_html
from treecli.export.lowering import Program
from treecli.export.options import ExportOptions
from treecli.export.python import to_python
from treecli.export.sql.query import to_sql
from treecli.export.svg import to_svg
from treecli.model.model import Trained
from treecli.options import spell
from treecli.words import Note, quoted

_Writer = Callable[[Trained, ExportOptions, Note], str | bytes]


@dataclass(frozen=True)
class Format:
    write: _Writer
    suffixes: tuple[str, ...]
    options: tuple[str, ...]


def _code(printer: Callable[[Program, ExportOptions], str | bytes], suffix: str, *options: str) -> Format:
    """A format that predicts."""

    def write(model: Trained, given: ExportOptions, note: Note) -> str | bytes:
        program = Program(model, model.decision(given.threshold, given.positive))
        code = printer(program, given)
        for warning in program.warnings:
            note(warning)
        return code

    return Format(write, (suffix,), ("proba", "threshold", "positive", *options))


def _picture(draw: Callable[[Trained, ExportOptions], str], *suffixes: str) -> Format:
    return Format(lambda model, given, _: draw(model, given), suffixes, ("tree", "depth"))


def _to_onnx(program: Program, options: ExportOptions) -> bytes:
    try:
        from treecli.export.onnx.model import to_onnx
    except ImportError:
        raise TreecliError(missing_extra("onnx", "ONNX")) from None
    return to_onnx(program)


FORMATS = {
    "sql": _code(to_sql, ".sql", "table", "keep", "dialect"),
    "python": _code(to_python, ".py"),
    "onnx": _code(_to_onnx, ".onnx"),
    "dot": _picture(to_dot, ".dot", ".gv"),
    "svg": _picture(to_svg, ".svg"),
    "html": _picture(to_html, ".html", ".htm"),
}


def exporter(model: Trained, name: str, options: ExportOptions, note: Note) -> Callable[[], str | bytes]:
    """Checks the request, and returns what writes the export."""
    if name not in FORMATS:
        raise UsageError(f"There is no format {quoted(name)}. {spell('format')} takes {', '.join(FORMATS)}.")
    for option in options.given:
        if option not in FORMATS[name].options:
            takers = [other for other, form in FORMATS.items() if option in form.options]
            raise UsageError(f"{spell(option)} is not for {name}, only for {', '.join(takers)}.")
    if options.proba:
        model.require_classes(spell("proba"))
    return partial(FORMATS[name].write, model, options, note)
