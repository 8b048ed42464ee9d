"""Dates that training had as numbers, such as 20240131, which a caller may well pass on as they are.

Taken as microseconds, nearly all such numbers would fall in 1970, so the two can be told apart by their size.
"""

from functools import partial

from treecli.data.infer.rare_dates import DIGIT_PATTERNS
from treecli.export.inputs import DAYS_TO_1970, Input
from treecli.export.onnx.graph import Graph
from treecli.io.cells.dates import EPOCH_SECONDS, EPOCH_UNITS


def as_microseconds(graph: Graph, one: Input, values: str) -> str:
    apply = partial(graph.apply, dtype=float)

    def quotient(value: str, divisor: float) -> str:
        return graph.add("Floor", apply(value, ("Div", divisor)))

    def pair(place: int) -> str:
        """Two digits of the number, of which the last is worth `place`."""
        return apply(quotient(values, place), ("Sub", apply(quotient(values, 100 * place), ("Mul", 100))))

    style = one.column.date_style
    if style in EPOCH_UNITS:
        low, high = (seconds * EPOCH_UNITS[style] for seconds in EPOCH_SECONDS)
        moments = graph.add("Round", apply(values, ("Mul", 1e6 / EPOCH_UNITS[style])))
    elif style in DIGIT_PATTERNS:
        scale = DIGIT_PATTERNS[style]
        low, high = 18e6 * scale, (22e6 if scale == 10**6 else 1e8) * scale
        # Years and months count from March, so that a leap day comes last.
        months = apply(quotient(values, 10**4 * scale), ("Mul", 12), ("Add", pair(100 * scale)), ("Sub", 3))
        year = quotient(months, 12)
        into_year = quotient(apply(months, ("Sub", apply(year, ("Mul", 12))), ("Mul", 153), ("Add", 2)), 5)
        leaps = apply(quotient(year, 4), ("Sub", quotient(year, 100)), ("Add", quotient(year, 400)))
        moments = apply(year, ("Mul", 365), ("Add", leaps), ("Add", into_year), ("Add", pair(scale)))
        moments = apply(moments, ("Sub", DAYS_TO_1970 + 1))
        for at, size in enumerate((24, 60, 60), 1):
            moments = apply(moments, ("Mul", size), *([("Add", pair(scale // 100**at))] if scale >= 100**at else []))
        moments = apply(moments, ("Mul", 1e6))
    else:
        return values
    is_as_written = graph.add("And", apply(values, ("GreaterOrEqual", low)), apply(values, ("Less", high)))
    return graph.add("Where", is_as_written, moments, values)
