"""From an ensemble's raw sums to its prediction or probabilities. Each export has a table with the same keys."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from treecli.common.arrays import Floats

Link = Literal["identity", "non_negative", "log", "logistic", "softmax"]
Scale = Literal["value", "probability", "log_odds", "log"]

MOST_EXPONENT = 700  # a little more overflows


def _exp(raw: Floats) -> Floats:
    return np.exp(np.clip(raw, -MOST_EXPONENT, MOST_EXPONENT))


def _logistic(raw: Floats) -> Floats:
    return 1 / (1 + _exp(raw * [1.0, -1.0]))


def _softmax(raw: Floats) -> Floats:
    powers = _exp(raw - raw.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers


class LinkFunction(NamedTuple):
    inverse: Callable[[Floats], Floats]
    number_scale: Scale | None  # of the raw sums, for a number and for classes
    class_scale: Scale | None
    mirrored: bool = False  # one sum serves two classes: it is the second's, and its negative is the first's

    def scale(self, class_count: int) -> Scale | None:
        """The scale of the raw sums. None if the link does not suit so many classes."""
        if self.mirrored and class_count != 2:
            return None
        return self.class_scale if class_count else self.number_scale


LINKS: dict[Link, LinkFunction] = {
    "identity": LinkFunction(lambda raw: raw, "value", "probability"),
    "non_negative": LinkFunction(lambda raw: np.maximum(raw, 0), "value", None),
    "log": LinkFunction(_exp, "log", None),
    "logistic": LinkFunction(_logistic, None, "log_odds", mirrored=True),
    "softmax": LinkFunction(_softmax, None, "log_odds"),
}
