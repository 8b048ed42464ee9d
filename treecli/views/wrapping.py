"""Fitting lines and tables to a width. With no width, nothing is ever broken."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from operator import lt

from rich.cells import cell_len, chop_cells
from rich.text import Text

from treecli.views.text import Fragment, Lines, Wrappable, line

Cell = Fragment | list[Text]  # a list is phrases, which get a line each if their column is too narrow

_NARROWEST = 16
_GAP = "  "
_WORD = re.compile(r"(?:(?:<=|<|>|in) )?[^ ]+(?: = [^ ]+)?")  # an operator stays with its value


def wrap_lines(lines: Iterable[Text | Wrappable], width: int | None) -> Iterator[Text]:
    for block in lines:
        yield from wrapped(block, width) if isinstance(block, Text) else block(width)


def fits(text: Text, width: int | None) -> bool:
    return width is None or text.cell_len <= width


def wrapped(text: Text, width: int | None) -> list[Text]:
    if width is None or fits(text, width):
        return [text]
    plain, starts, width = text.plain, [0], max(width, _NARROWEST)
    for word in _WORD.finditer(plain):
        end = word.start()
        for piece in chop_cells(word[0], width):
            start, end = end, end + len(piece)
            if cell_len(plain[starts[-1] : end]) > width and plain[starts[-1] : start].strip():
                starts.append(start)
    pieces = list(text.divide(starts[1:]))
    for piece_text in pieces:
        piece_text.rstrip()
    return pieces


def hanging(
    first: Sequence[Fragment], later: Fragment, body: Sequence[Fragment], tail: Fragment | None = None
) -> Wrappable:
    """Lines with a hanging indent: the body after `first`, then after `later`. The tail breaks only if it must."""

    def lines(width: int | None) -> Iterator[Text]:
        whole = line(*first, *body, _GAP, tail) if tail else line(*first, *body)
        if width is None or fits(whole, width):  # as nearly all do, so the pieces are not built until here
            return iter([whole])
        start, indent = line(*first), line(later)
        room = width - max(start.cell_len, indent.cell_len)
        pieces = wrapped(line(*body), room)
        if tail:
            last = line(pieces[-1], _GAP, tail)
            pieces[-1:] = [last] if fits(last, room) else [pieces[-1], *wrapped(line(tail), room)]
        return (line(indent if at else start, piece) for at, piece in enumerate(pieces))

    return lines


def aligned(rows: Sequence[Sequence[Cell]], sides: str, indent: str = "") -> Lines:
    """Rows in columns. `sides` has < or > for each column, or ~ for one on the left that may wrap."""

    def lines(width: int | None) -> Iterator[Text]:
        widths = wanted = [max(_whole(cell).cell_len for cell in column) for column in zip(*rows, strict=True)]
        if width is not None:
            widths = _narrowed(widths, sides, width - len(indent) - len(_GAP) * (len(widths) - 1))
        for row in rows:
            for pieces in zip_longest(*map(_pieces, row, widths, map(lt, widths, wanted)), fillvalue=Text()):
                result = Text(indent)
                for piece, room, side in zip(pieces, widths, sides, strict=True):
                    gap = " " * (room - piece.cell_len)
                    result.append_text(line(gap, piece, _GAP) if side == ">" else line(piece, gap, _GAP))
                result.rstrip()
                yield result

    yield lines


def _whole(cell: Cell) -> Text:
    return Text(" ").join(cell) if isinstance(cell, list) else line(cell)


def _pieces(cell: Cell, width: int, is_narrowed: bool) -> list[Text]:
    if isinstance(cell, list) and is_narrowed:
        indent = line(" " * 4)
        return [
            line(indent, piece) if at else piece
            for phrase in cell
            for at, piece in enumerate(wrapped(phrase, None if fits(phrase, width) else width - len(indent)))
        ]
    return wrapped(_whole(cell), width)


def _narrowed(widths: list[int], sides: str, room: int) -> list[int]:
    """The widest of the columns that may wrap give way first."""
    for most in range(max(room, _NARROWEST), _NARROWEST - 1, -1):
        narrowed = [min(width, most) if side == "~" else width for width, side in zip(widths, sides, strict=True)]
        if sum(narrowed) <= room:
            break
    return narrowed


def labelled(values: Mapping[str, Fragment]) -> Lines:
    return aligned([((label, "dim"), value) for label, value in values.items()], "<~", "  ")
