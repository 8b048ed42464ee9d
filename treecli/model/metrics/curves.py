"""A few points that chart how scored rows fared, small enough to keep in a model."""

from collections.abc import Sequence

from msgspec import Struct


class Spread(Struct, frozen=True):
    """The true values of some rows with like predictions: their mean, and the range of the middle 80%."""

    predicted: float
    actual: float
    low: float
    high: float


class Curves(Struct, frozen=True, omit_defaults=True):
    roc: Sequence[tuple[float, float]] = ()
    spreads: Sequence[Spread] = ()  # from the lowest prediction up
