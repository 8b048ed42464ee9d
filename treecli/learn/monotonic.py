"""From the columns that a user calls increasing or decreasing to a direction for each feature."""

from collections.abc import Mapping

from treecli.common.messages import UsageError, either, quoted, spell
from treecli.data.roles import DIRECTION_NAMES
from treecli.data.schema import Schema
from treecli.model.decision import DecisionOptions, class_named


def monotonic_cst(directions: Mapping[str, int], schema: Schema, deciding: DecisionOptions) -> tuple[int, ...]:
    """Each feature's direction: 1, -1 or 0, for the prediction or the second class. Empty if none has one."""
    if not directions:
        return ()
    for column in schema.features:
        if column.kind in ("categorical", "text") and column.name in directions:
            raise UsageError(
                f"{spell(DIRECTION_NAMES[directions[column.name]])} needs numbers, dates or times, but "
                f"{quoted(column.name)} is {column.kind}, and so has no order."
            )
    option, sign = spell(DIRECTION_NAMES[next(iter(directions.values()))]), 1
    if len(schema.classes) > 2:
        raise UsageError(
            f"{option} needs a number or two classes to predict, but {quoted(schema.target.name)} has "
            f"{len(schema.classes):,} classes."
        )
    if len(schema.classes) == 2:
        if deciding.positive is None:
            choices = either([spell("positive", name) for name in schema.classes])
            raise UsageError(f"{option} must be told whose probability is meant. Give {choices}.")
        sign = 1 if class_named(deciding.positive, schema) else -1
    return tuple(sign * directions.get(column.name, 0) for column in schema.features)
