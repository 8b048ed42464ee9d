"""The table of export formats."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from treecli.errors import UsageError
from treecli.export.dot import to_dot
from treecli.export.html import to_html
from treecli.export.options import ExportOptions
from treecli.export.python import to_python
from treecli.export.sql import to_sql
from treecli.export.svg import to_svg
from treecli.model.model import Trained
from treecli.options import spell
from treecli.words import quoted


@dataclass(frozen=True)
class Format:
    write: Callable[[Trained, ExportOptions], str]
    suffixes: tuple[str, ...]
    options: tuple[str, ...]


FORMATS = {
    "sql": Format(to_sql, (".sql",), ("table", "keep", "proba")),
    "python": Format(to_python, (".py",), ("proba",)),
    "dot": Format(to_dot, (".dot", ".gv"), ("tree", "depth")),
    "svg": Format(to_svg, (".svg",), ("tree", "depth")),
    "html": Format(to_html, (".html", ".htm"), ("tree", "depth")),
}


def exporter(model: Trained, name: str, options: ExportOptions) -> Callable[[], str]:
    """Checks the request, and returns what writes the export."""
    if name not in FORMATS:
        raise UsageError(f"There is no format {quoted(name)}. {spell('format')} takes {', '.join(FORMATS)}.")
    for option, value in vars(options).items():
        if (value or type(value) is int) and option not in FORMATS[name].options:
            takers = [other for other, form in FORMATS.items() if option in form.options]
            raise UsageError(f"{spell(option)} is not for {name}, only for {' and '.join(takers)}.")
    if options.proba:
        model.require_classes(spell("proba"))
    return partial(FORMATS[name].write, model, options)
