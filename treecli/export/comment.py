"""The comment at the top of exported code."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from treecli.common.messages import visible
from treecli.export.inputs import Input

_WIDTH = 116


def column_lines(inputs: Sequence[Input]) -> Iterator[str]:
    """What each column must hold."""
    if inputs:
        yield "The columns that it reads:"
    names = [visible(one.column.name) for one in inputs]
    width = min(max(map(len, names), default=0), 40)
    for name, one in zip(names, inputs, strict=True):
        yield f"  {name:{width}}  {one.holds}"


def comment(mark: str, sentences: Iterable[str]) -> list[str]:
    """No text of a user's can end the comment, since a line end in it is spelled out."""
    wrapper = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return [f"{mark} {line}" for sentence in sentences for line in wrapper.wrap(visible(sentence))]
