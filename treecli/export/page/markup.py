"""HTML elements. Every text passes through `text`, so none is ever markup."""

from collections.abc import Iterable, Mapping

from treecli.views.svg.marks import escaped, ink_on


def text(words: str) -> str:
    return escaped(words)


def section(heading: str, *content: str, caption: str = "", wide: bool = False) -> str:
    ending = f'<p class="caption">{text(caption)}</p>' if caption else ""
    opening = '<section class="wide">' if wide else "<section>"
    return "\n".join([f"{opening}<h2>{text(heading)}</h2>", *content, f"{ending}</section>"])


def definitions(values: Mapping[str, str]) -> str:
    return "<dl>" + "".join(f"<dt>{text(name)}</dt><dd>{text(value)}</dd>" for name, value in values.items()) + "</dl>"


def table(kind: str, header: Iterable[str], rows: Iterable[str]) -> str:
    heads = "".join(f"<th>{text(name)}</th>" for name in header)
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    return f'<div class="scrolls"><table class="{kind}"><thead><tr>{heads}</tr></thead>\n{body}</table></div>'


def filled(fill: str) -> str:
    """An attribute."""
    return f'style="background:{fill};color:{ink_on(fill)}"'
