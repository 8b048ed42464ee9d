"""The parts of a date in whole-number arithmetic, since ONNX has no calendar."""

import math
from datetime import date

from onnx import TensorProto

from treecli.data.schema import Part
from treecli.errors import TreecliError
from treecli.export.inputs import Input
from treecli.export.onnx.graph import Graph
from treecli.export.onnx.trees import FIRST_CODE
from treecli.io.dates import LAST_MICROSECOND
from treecli.options import spell
from treecli.words import quoted

_HOUR = 3_600_000_000
# Days count from 1 March of the year 0, a Wednesday. So none is negative, and a leap day ends its year.
DAYS_TO_1970 = date(1970, 1, 1).toordinal() + 305


def date_part(graph: Graph, of: Part, date_input: Input, dates: str) -> str:
    """Doubles, as the trees take them: a number or a category's code, and NaN where the date is missing."""
    unit, offset = of.unit, date_input.written.offset if of.local else 0
    if offset is None:
        raise TreecliError(
            f"This model asks about the local {unit} of {quoted(date_input.column.name)}, whose dates had several time "
            f"zones, but ONNX takes dates in UTC. Fit with {spell('date_parts', False)}, or export Python, or SQL "
            f"with {spell('dialect')}."
        )

    is_missing = graph.add("IsNaN", dates)
    moments = graph.add("Cast", graph.add("Where", is_missing, graph.constant(0.0), dates), to=TensorProto.INT64)
    hours = graph.apply(
        moments, ("Min", LAST_MICROSECOND), ("Add", DAYS_TO_1970 * 24 * _HOUR + offset * 10**6), ("Div", _HOUR)
    )
    if unit == "hour":
        part = graph.apply(hours, ("Mod", 24))
    elif unit == "weekday":
        part = graph.apply(hours, ("Div", 24), ("Add", 2), ("Mod", 7), ("Add", FIRST_CODE))
    else:
        # In quarter days, a century is 146,097 long on average and a year 1,461. Five months from March have 153 days.
        of_century = graph.apply(hours, ("Div", 24), ("Mul", 4), ("Add", 3), ("Mod", 146_097), ("Div", 4))
        of_year = graph.apply(of_century, ("Mul", 4), ("Add", 3), ("Mod", 1461), ("Div", 4))
        fifths = graph.apply(of_year, ("Mul", 5), ("Add", 2))
        if unit == "month":
            part = graph.apply(fifths, ("Div", 153), ("Add", 2), ("Mod", 12), ("Add", FIRST_CODE))
        else:
            part = graph.apply(fifths, ("Mod", 153), ("Div", 5), ("Add", 1))
    return graph.add("Where", is_missing, graph.constant(math.nan), graph.add("Cast", part, to=TensorProto.DOUBLE))
