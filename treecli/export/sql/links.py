"""From the sums to the prediction or probabilities, as subqueries whose columns are treecli_0 and so on."""

from collections.abc import Callable

from treecli.export.intervals import IntervalProgram
from treecli.export.sql import literals
from treecli.model.intervals import LEAST_SCALE
from treecli.model.links import MOST_EXPONENT, Link

Subqueries = dict[str, list[str]]


def _columns(count: int) -> list[str]:
    return [f"t.treecli_{at}" for at in range(count)]


def _exp(value: str) -> str:
    """PostgreSQL fails on a result that is too large or too small."""
    most = MOST_EXPONENT
    return f"EXP(CASE WHEN {value} > {most} THEN {most} WHEN {value} < -{most} THEN -{most} ELSE {value} END)"


def _softmax(count: int) -> Subqueries:
    *sums, extra = _columns(count + 1)
    # The databases have no name in common for the greatest of some columns.
    whens = [
        "WHEN " + " AND ".join(f"{one} >= {later}" for later in sums[at + 1 :]) + f" THEN {one}"
        for at, one in enumerate(sums[:-1])
    ]
    return {
        "highest": [*sums, literals.case(*whens, f"ELSE {sums[-1]}") if whens else sums[0]],
        "powers": [_exp(f"{one} - {extra}") for one in sums],
        "total": [*sums, " + ".join(sums)],
        "shares": [f"{one} / {extra}" for one in sums],
    }


def risk(baseline: float) -> str:
    """The chance of the event, from the prediction in treecli_0."""
    return f"1 - {_exp(f'-{literals.double(baseline)} * {_columns(1)[0]}')}"


def interval_ends(intervals: IntervalProgram, forests: list[str]) -> tuple[Subqueries, list[str]]:
    """The subqueries from the prediction and the centre's and scale's sums to the ends, and the query's columns."""
    prediction, first, second = _columns(3)
    unit, least = literals.double(intervals.unit), literals.double(LEAST_SCALE)
    ends = [f"{prediction} + {unit} * ({first} + ({second} + {least}) * {literals.double(z)})" for z in intervals.z]
    lower = f"CASE WHEN {first} < 0 THEN 0 ELSE {first} END" if intervals.never_negative else first
    return {"errors": [prediction, *forests], "ends": [prediction, *ends]}, [
        f"{prediction} AS prediction",
        f"CASE WHEN {lower} > {prediction} THEN {prediction} ELSE {lower} END AS lower",
        f"CASE WHEN {second} < {prediction} THEN {prediction} ELSE {second} END AS upper",
    ]


INVERSE_LINKS: dict[Link, Callable[[int], Subqueries]] = {
    "identity": lambda count: {},
    "non_negative": lambda count: {"linked": [f"CASE WHEN {one} < 0 THEN 0 ELSE {one} END" for one in _columns(count)]},
    "log": lambda count: {"linked": list(map(_exp, _columns(count)))},
    "logistic": lambda count: {"shares": [f"1 / (1 + {_exp(sign + _columns(1)[0])})" for sign in ("", "-")]},
    "softmax": _softmax,
}
