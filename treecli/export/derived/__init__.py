"""How each kind of derived feature is computed in Python, SQL and ONNX."""

from typing import Any

from treecli.data.derived.base import Derivation
from treecli.data.derived.date_parts import DatePart
from treecli.export.derived.base import DerivedInput
from treecli.export.derived.date_parts import DatePartInput

DERIVED_INPUTS: dict[type[Derivation], type[DerivedInput[Any]]] = {DatePart: DatePartInput}
