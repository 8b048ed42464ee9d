"""Checking a Python caller's arguments against their annotations. The command line's have their types already."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

import numpy as np

from treecli.common.messages import UsageError, spell

PathName = str | os.PathLike[str]

_ACCEPTED: dict[Any, tuple[Any, str]] = {
    NoneType: (NoneType, ""),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "a string"),
    os.PathLike: (os.PathLike, "a path"),
    Sequence[str]: (str, "a list of strings"),
    Sequence[float]: (Real, "a list of numbers"),
}


def require(name: str, value: object, annotation: Any) -> None:
    given = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
    choices = [one if one in _ACCEPTED else get_origin(one) or one for one in given]
    if not any(_fits(value, choice) for choice in choices):
        wanted = ["True or False" if choice is bool else _ACCEPTED[choice][1] for choice in choices]
        raise UsageError(f"{spell(name)} takes {' or '.join(filter(None, wanted))}, not {repr(value)[:60]}.")


def _fits(value: Any, choice: Any) -> bool:
    if choice is bool:
        return value is None or (isinstance(value, Integral | np.bool_) and value in (0, 1))
    if get_origin(choice) is not Sequence:
        return isinstance(value, _ACCEPTED[choice][0])
    if isinstance(value, Sequence):
        return all(isinstance(item, _ACCEPTED[choice][0]) for item in value)
    return value is None or isinstance(value, Iterable)
