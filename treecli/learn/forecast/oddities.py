"""What a window may hold that is no part of its series' pattern, and would be taken for a season or a trend."""

import numpy as np

from treecli.common.arrays import Floats
from treecli.learn.forecast.seasons import is_sparse

_FREAK = 30  # times the size of any other value
_LEAST_VALUES = 4  # to judge by


def without_freak(windows: Floats) -> Floats:
    """With a value that dwarfs all others, as a typing slip does, cut to the size of the next."""
    if windows.shape[1] <= _LEAST_VALUES:
        return windows
    sizes = np.nan_to_num(np.abs(windows))
    second = np.partition(sizes, -2, axis=1)[:, -2:-1]
    can_tell = ((sizes > 0).sum(axis=1) > _LEAST_VALUES) & ~is_sparse(windows)
    return np.where((sizes / _FREAK > second) & can_tell[:, None], np.sign(windows) * second, windows)


def since_launch(windows: Floats, seasons: list[float]) -> Floats:
    """With the zeros before a first value unknown, if they lasted a season or more and 0 has been rare since."""
    is_early = ~np.logical_or.accumulate(np.abs(windows[:, ::-1]) > 0, axis=1)[:, ::-1]
    later = np.where(is_early, np.nan, windows)
    zeros, values = (is_early & (windows == 0)).sum(axis=1), (~np.isnan(later)).sum(axis=1)
    is_launch = (zeros >= max([_LEAST_VALUES, *seasons])) & (values >= _LEAST_VALUES) & ~is_sparse(later)
    return np.where(is_launch[:, None], later, windows)
