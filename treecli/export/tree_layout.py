"""Placing a tree's boxes across the page, as close together as they fit (after Reingold and Tilford 1981)."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

from treecli.analysis.listing import Listing

_GAP = 10


@dataclass
class _Outline:
    """A subtree's left and right edge at each level, from its top node's centre."""

    levels: list[tuple[float, float]]  # from the bottom up, and less the shift
    shift: float = 0

    def __iter__(self) -> Iterator[tuple[float, float]]:
        """From the top down."""
        return ((left + self.shift, right + self.shift) for left, right in reversed(self.levels))

    def put_on_top(self, left: float, right: float) -> None:
        self.levels.append((left - self.shift, right - self.shift))

    def beside(self, other: "_Outline") -> "_Outline":
        """Only the levels that both have are touched, or a deep tree would take the square of its depth."""
        shared = [(left[0], right[1]) for left, right in zip(self, other, strict=False)]
        taller = max(self, other, key=lambda outline: len(outline.levels))
        del taller.levels[-len(shared) :]
        for left, right in reversed(shared):
            taller.put_on_top(left, right)
        return taller


def centres_of(listing: Listing, widths: dict[int, float], splits: Container[int]) -> dict[int, float]:
    """Bottom up, each pair of subtrees is pushed together until their outlines nearly touch at some level.

    `widths` has the listing's nodes, in its order, and `splits` those with children. The leftmost edge is at 0.
    """
    outlines: dict[int, _Outline] = {}
    reaches: dict[int, float] = {}
    for node in reversed(widths):
        outline = _Outline([])
        if node in splits:
            yes, no = outlines.pop(node + 1), outlines.pop(listing.no_child(node))
            reaches[node] = (max(left[1] - right[0] for left, right in zip(yes, no, strict=False)) + _GAP) / 2
            yes.shift, no.shift = yes.shift - reaches[node], no.shift + reaches[node]
            outline = yes.beside(no)
        outline.put_on_top(-widths[node] / 2, widths[node] / 2)
        outlines[node] = outline
    centres = {listing.top: -min(left for left, _ in outlines[listing.top])}
    for node in widths:
        if node in reaches:
            centres[node + 1], centres[listing.no_child(node)] = (
                centres[node] - reaches[node],
                centres[node] + reaches[node],
            )
    return centres
