"""Dataclasses of options in which each field carries its own check."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from treecli.common.messages import UsageError, either, spell

Check = Callable[[str, Any], Any]  # from an option's name and value to the value to keep. It raises a UsageError


def checked(check: Check, default: Any = None) -> Any:
    """A field of `CheckedOptions`. If its default is None, then None means not given, and is not checked."""
    return field(default=default, metadata={"check": check})


@dataclass(frozen=True, kw_only=True)
class CheckedOptions:
    def __post_init__(self) -> None:
        for one in fields(self):
            value = getattr(self, one.name)
            if "check" in one.metadata and (value is not None or one.default is not None):
                object.__setattr__(self, one.name, one.metadata["check"](one.name, value))


def _check(accepts: Callable[[Any], bool], convert: Callable[[Any], Any], wanted: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if not accepts(value):
            raise UsageError(f"{spell(name)} takes {wanted}, not {value!r}.")
        return convert(value)

    return check


def one_of(choices: Collection[str]) -> Check:
    return _check(choices.__contains__, str, " or ".join(choices))


def whole_from(least: int) -> Check:
    return _check(
        lambda value: not isinstance(value, bool) and isinstance(value, Integral) and int(value) >= least,
        int,
        f"a whole number from {least} up",
    )


NOT_NEGATIVE = _check(lambda value: 0 <= value < math.inf, float, "a number from 0 up")
LEVEL = _check(lambda value: 0.5 <= value <= 0.99, float, "a level from 0.5 to 0.99, such as 0.9")  # of an interval
FRACTION = _check(lambda value: 0 < value <= 1, float, "a number above 0 and up to 1")


def implied(name: str, value: str | None, causes: Mapping[str, Sequence[str]]) -> str | None:
    """The value of an option, once other options have each allowed it only some. If not given, it takes the first."""
    for cause, allowed in causes.items():
        if value not in (None, *allowed):
            wanted = either([spell(name, one) for one in allowed])
            raise UsageError(f"{spell(cause)} is for {wanted}, but other options say {value}.")
        value = value or allowed[0]
    return value


def sort_options(given: Mapping[str, Any], *groups: type) -> list[Any]:
    """One instance of each options class, from those of the given values that it has fields for."""
    return [
        group(**{field.name: given[field.name] for field in fields(group) if field.name in given}) for group in groups
    ]
