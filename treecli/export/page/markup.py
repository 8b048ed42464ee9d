"""HTML elements. Every text passes through `text`, so none is ever markup."""

from collections.abc import Iterable, Mapping
from importlib.resources import files

from treecli.views.svg.marks import escaped, ink_on

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def text(words: str) -> str:
    return escaped(words)


def page(title: str, *content: str) -> str:
    """A whole document, which loads nothing else."""
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    head = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{text(title)}</title>\n<style>\n{style}</style>\n</head>\n<body>",
    ]
    return "\n".join([*head, *content, "</body>\n</html>\n"])


def opening(findings: Iterable[str], warnings: Iterable[str]) -> list[str]:
    listed = ['<ul class="findings">', *(f"<li>{text(finding)}</li>" for finding in findings), "</ul>"]
    return listed + [f'<p class="warning">{text(warning)}</p>' for warning in warnings]


def panels(*sections: str) -> list[str]:
    return ['<div class="panels">', *sections, "</div>"] if sections else []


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
