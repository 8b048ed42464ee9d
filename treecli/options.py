"""Options as a front end gives them, and as messages name them.

The library knows an option by its keyword. A front end that spells it another way says so with `spelling`.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields
from typing import Any

Spelling = Callable[[str, object], str]  # from a keyword and a value, or None for no value in particular


def _as_keyword(name: str, value: object) -> str:
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_as_keyword)


def spell(name: str, value: object = None) -> str:
    """The option as the user would type it."""
    return _spelling.get()(name, value)


@contextmanager
def spelling(chosen: Spelling) -> Iterator[None]:
    token = _spelling.set(chosen)
    try:
        yield
    finally:
        _spelling.reset(token)


def sort_options(given: Mapping[str, Any], *groups: type) -> list[Any]:
    """One instance of each options class, from those of the given values that it has fields for."""
    return [
        group(**{field.name: given[field.name] for field in fields(group) if field.name in given}) for group in groups
    ]
