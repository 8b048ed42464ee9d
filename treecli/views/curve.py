"""The pruning curve, as SVG."""

import math
from collections.abc import Sequence

from treecli.model.report import PruningStep
from treecli.words import counted, short_number

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 460, 230, 76, 24, 24, 42


def pruning_curve(sizes: Sequence[PruningStep]) -> str:
    low, high = min(losses := [size.loss for size in sizes]), max(losses)
    most = max(max(size.leaves for size in sizes), 2)
    floor = _HEIGHT - _BOTTOM

    def x(leaves: int) -> float:
        return _LEFT + (_WIDTH - _LEFT - _RIGHT) * math.log(max(leaves, 1)) / math.log(most)

    def y(loss: float) -> float:
        return floor - 8 - (floor - 8 - _TOP) * (loss - low) / ((high - low) or 1)

    parts = []
    for loss in dict.fromkeys([low, (low + high) / 2, high]):
        parts.append(f'<path class="grid" d="M{_LEFT} {y(loss):.1f}H{_WIDTH - _RIGHT}"/>')
        label = short_number(loss, 3) if loss < 1e7 else f"{loss:.2e}"
        parts.append(f'<text x="{_LEFT - 8}" y="{y(loss) + 4:.1f}" text-anchor="end">{label}</text>')
    ticks = [step * 10**power for power in range(10) for step in ((1, 2, 5) if most < 500 else (1,))]
    parts += [f'<text x="{x(tick):.1f}" y="{floor + 14}">{tick:,}</text>' for tick in ticks if tick <= most]
    parts.append(f'<text x="{(_LEFT + _WIDTH - _RIGHT) / 2}" y="{_HEIGHT - 8}">leaves</text>')
    points = " ".join(f"{x(size.leaves):.1f},{y(size.loss):.1f}" for size in sizes)
    parts.append(f'<polyline points="{points}"/>')
    for size in sizes:
        if size.chosen:
            across, down = x(size.leaves), y(size.loss)
            side = "start" if across < _WIDTH * 0.7 else "end"
            parts.append(f'<circle cx="{across:.1f}" cy="{down:.1f}" r="5"/>')
            label = f"chosen: {counted(size.leaves, 'leaf', 'leaves')}"
            parts.append(
                f'<text class="chosen" x="{across:.1f}" y="{down - 14:.1f}" text-anchor="{side}">{label}</text>'
            )
    return f'<svg class="curve" viewBox="0 0 {_WIDTH} {_HEIGHT}" text-anchor="middle">{"".join(parts)}</svg>'
