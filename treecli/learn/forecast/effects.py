"""Effects that are known ahead, such as a price's or a holiday's.

They are taken out of a series before the baseline sees it, and put back into its forecast.
"""

from dataclasses import dataclass, replace

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.series.panel import Panel

LOG_SHIFT = 0.02  # of a series' mean. It is added before a factor is applied, so that 0 has a ratio to other values
FAR_SHIFT = 100  # times a series' size. So far above zero, to multiply it is the same as to add to it
_MOST_GROWTH = 4  # times a series' largest value


@dataclass(frozen=True)
class Effects:
    """By slot. A value is its factor times what it would have been, plus its shift."""

    factors: Floats
    shifts: Floats

    @staticmethod
    def none(panel: Panel) -> "Effects":
        return Effects(np.ones(len(panel.values)), np.zeros(len(panel.values)))

    def __bool__(self) -> bool:
        """Whether they change any value."""
        return bool((self.factors != 1).any() or self.shifts.any())

    def then(self, inner: "Effects") -> "Effects":
        """These, and others that were found once these were removed."""
        return Effects(self.factors * inner.factors, self.factors * inner.shifts + self.shifts)

    def removed(self, panel: Panel) -> Panel:
        # A limit, or a small factor that did not hold for some value would blow it up.
        limits = _MOST_GROWTH * panel.magnitudes()[panel.series]
        return replace(panel, values=np.clip((panel.values - self.shifts) / self.factors, -limits, limits))

    def restored(self, values: Floats, slots: Ints) -> Floats:
        return values * self.factors[slots] + self.shifts[slots]
