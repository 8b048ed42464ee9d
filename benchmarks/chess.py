"""A table of 18 classes with no noise: how many moves a king and rook need to mate a lone king, or that they cannot.

These are the 28,056 positions of Bain's "King-Rook vs. King" (1994), worked out here backwards from the mates.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

Square = tuple[int, int]
SQUARES: list[Square] = list(product(range(8), repeat=2))
NEVER = 99


def _touch(one: Square, other: Square) -> bool:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1])) <= 1


def _rook_moves(start: Square, *blocked: Square) -> Iterator[Square]:
    for across, up in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        square = start[0] + across, start[1] + up
        while min(square) >= 0 and max(square) < 8 and square not in blocked:
            yield square
            square = square[0] + across, square[1] + up


def _moves_to_mate() -> dict[tuple[Square, ...], int]:
    """For each place of the king, the rook and the lone king, which is to move."""
    legal = (one for one in product(SQUARES, repeat=3) if len(set(one)) == 3 and not _touch(one[0], one[2]))
    numbers = {position: number for number, position in enumerate(legal)}
    steps = {start: [end for end in SQUARES if end != start and _touch(start, end)] for start in SQUARES}
    drawn, no_move = len(numbers), len(numbers) + 1
    escapes, attacks = np.full((drawn, 8), no_move), np.full((drawn, 22), drawn)
    for (king, rook, lone), number in numbers.items():
        checked = set(_rook_moves(rook, king))
        free = [end for end in steps[lone] if not _touch(king, end) and end not in checked]
        own = [numbers.get((king, rook, end), drawn) for end in free] or [drawn] * (lone not in checked)
        escapes[number, : len(own)] = own
        own = [numbers.get((end, rook, lone), drawn) for end in steps[king]]
        own += [numbers[king, end, lone] for end in _rook_moves(rook, king, lone)]
        attacks[number, : len(own)] = own
    moves = np.full(drawn, NEVER)
    for _ in range(18):
        with_white_to_move = np.minimum(np.append(moves, NEVER)[attacks].min(axis=1) + 1, NEVER)
        moves = np.append(with_white_to_move, [NEVER, 0])[escapes].max(axis=1)
    return dict(zip(numbers, moves.tolist(), strict=True))


def endgames() -> pd.DataFrame:
    """Of positions that mirror each other, it has one."""
    rows = [
        [*(cell for file, rank in position for cell in ("abcdefgh"[file], rank + 1)), f"in {moves}"]
        for position, moves in _moves_to_mate().items()
        if max(position[0]) < 4 and next((file > rank for file, rank in position[::2] + position if file != rank), True)
    ]
    names = [f"{piece}_{part}" for piece in ("king", "rook", "lone") for part in ("file", "rank")]
    return pd.DataFrame(rows, columns=[*names, "target"])
