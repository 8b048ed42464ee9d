"""Adding nodes to an ONNX graph without naming every value."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

ML = "ai.onnx.ml"


class Graph:
    INT64, DOUBLE = TensorProto.INT64, TensorProto.DOUBLE
    # onnxruntime packs sets of small codes into masks, and merges neighbours without comparing their leaves' classes.
    FIRST_CODE = 100  # of a category

    def __init__(self, inputs: Iterable[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._taken, self._count = set(inputs), 0

    def _name(self, stem: str) -> str:
        while (name := f"{stem}_{self._count}") in self._taken:
            self._count += 1
        self._taken.add(name)
        return name

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), self._name("constant")))
        return str(self.constants[-1].name)

    def add(self, operator: str, *inputs: str, outputs: int = 1, domain: str = "", **attributes: Any) -> str:
        """The name of the new node's first output."""
        names = [self._name(operator) for _ in range(outputs)]
        self.nodes.append(helper.make_node(operator, inputs, names, domain=domain, **attributes))
        return names[0]

    def apply(self, value: str, *steps: tuple[str, float | str], dtype: type = int) -> str:
        """Each step is an operator and its second input: a value's name, or a number for a constant of `dtype`."""
        for operator, operand in steps:
            value = self.add(operator, value, operand if isinstance(operand, str) else self.constant(dtype(operand)))
        return value

    def publish(self, value: str, name: str) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
