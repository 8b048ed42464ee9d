"""Refusing a damaged model file in one line."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from treecli.common.messages import TreecliError

_MISFITS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError, zlib.error)


class Impossible(Exception):
    """Something that treecli never writes."""


def require(holds: bool | np.bool_, what: str) -> None:
    if not holds:
        raise Impossible(what)


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except TreecliError:
        raise
    except (Impossible, *_MISFITS) as error:
        reason = f"impossible {error}" if isinstance(error, Impossible) else "cut short or altered"
        raise TreecliError(f"{name} is a damaged model file ({reason}). Copy or fit it again.") from None
