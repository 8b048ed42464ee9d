"""Typed results as the dicts and lists that JSON is made of."""

from typing import Any

import msgspec


def to_json_value(result: object) -> Any:
    return msgspec.to_builtins(result, enc_hook=lambda scalar: scalar.item())  # NumPy's, from a caller's options
