"""The whole ONNX model: an input for each column, the trees, and the answer."""

import json
import math
from collections.abc import Callable

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from treecli import __version__
from treecli.common.messages import TreecliError, quoted, spell
from treecli.export.category_input import CategoryInput
from treecli.export.inputs import Input, TextInput
from treecli.export.lowering import Program
from treecli.export.onnx.date_numbers import as_microseconds
from treecli.export.onnx.graph import ML, Graph
from treecli.export.onnx.trees import add_trees
from treecli.model.decision import TIE
from treecli.model.links import MOST_EXPONENT, Link

_OUTPUTS = ("prediction", "probabilities")
_HOLDS = {
    "numeric": "Numbers. NaN is missing.",
    "date": "Microseconds since 1970 in UTC. NaN is missing.",
    "time": "Microseconds since midnight. NaN is missing.",
    "categorical": "Categories, as the file spells them. An empty one is missing.",
}


def _exp(graph: Graph, raw: str) -> str:
    most = float(MOST_EXPONENT)
    return graph.add("Exp", graph.add("Clip", raw, graph.constant(-most), graph.constant(most)))


def _logistic(graph: Graph, raw: str) -> str:
    odds_against = _exp(graph, graph.add("Mul", raw, graph.constant([1.0, -1.0])))
    return graph.add("Div", graph.constant(1.0), graph.add("Add", odds_against, graph.constant(1.0)))


_INVERSE_LINKS: dict[Link, Callable[[Graph, str], str]] = {
    "identity": lambda graph, raw: raw,
    "non_negative": lambda graph, raw: graph.add("Max", raw, graph.constant(0.0)),
    "log": _exp,
    "logistic": _logistic,
    "softmax": lambda graph, raw: graph.add("Softmax", raw, axis=1),
}


def to_onnx(program: Program) -> bytes:
    first = next((at for at, column in enumerate(program.schema.columns) if column.kind != "text"), 0)
    inputs = program.inputs or {first: program.input_of(first)}  # even a constant needs to know how many rows there are
    if name := next((one.column.name for one in inputs.values() if isinstance(one, TextInput)), None):
        raise TreecliError(
            f"This model reads the words in {quoted(name)}, which ONNX cannot tell apart. Export Python, or SQL for "
            f"DuckDB or PostgreSQL. Or fit with {spell('ignore', name)}."
        )
    names = _input_names([one.column.name for one in inputs.values()], [*_OUTPUTS, *program.baselines])
    graph, ensemble = Graph(names), program.ensemble
    read = [_read(graph, name, one) for name, one in zip(names, inputs.values(), strict=True)]
    declared, columns = [one for one, _ in read], {at: values for at, (_, values) in zip(inputs, read, strict=True)}
    columns |= {at: one.onnx(graph, columns[one.derivation.source]) for at, one in program.derived.items()}
    sums = add_trees(graph, program, graph.add("Concat", *columns.values(), axis=1), list(columns))
    # Not Add, which ONNX Runtime drops if the constant would be 0 as a 32-bit float.
    raw = graph.add("Sum", sums, graph.constant(np.array(ensemble.base, np.float64)))
    outputs = _INVERSE_LINKS[ensemble.link](graph, graph.add("Div", raw, graph.constant(float(ensemble.divisor))))
    published = _answers(graph, program, outputs)
    model = helper.make_model(
        helper.make_graph([], "treecli", declared, published, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(ML, 5)],
        ir_version=10,  # the least that these need, rather than the newest that the package knows
        producer_name="treecli",
        producer_version=__version__,
        doc_string=" ".join([*program.description, *program.warnings]),
    )
    model.graph.node.extend(graph.nodes)
    helper.set_model_props(model, {"classes": json.dumps(program.schema.classes)} if program.schema.classes else {})
    return bytes(model.SerializeToString())


def _input_names(columns: list[str], outputs: list[str]) -> list[str]:
    def free(name: str) -> str:
        return free(name + "_") if name in outputs or name in columns else name

    return [free(name) if name in outputs else name for name in columns]


def _read(graph: Graph, name: str, one: Input) -> tuple[ValueInfoProto, str]:
    """The input, and its values as one column of doubles."""
    if isinstance(one, CategoryInput):
        kind, values = TensorProto.STRING, _codes(graph, name, one)
    else:
        kind, values = TensorProto.DOUBLE, graph.add("Unsqueeze", name, graph.constant([1]))
        values = as_microseconds(graph, one, values)
        for marker in one.gaps.values:
            values = graph.add(
                "Where", graph.add("Equal", values, graph.constant(marker)), graph.constant(math.nan), values
            )
    return helper.make_tensor_value_info(name, kind, ["N"], _HOLDS[one.column.kind]), values


def _codes(graph: Graph, name: str, one: CategoryInput) -> str:
    codes = {category: float(Graph.FIRST_CODE + at) for at, category in enumerate(one.column.vocabulary.names)}
    meanings = one.other_cases | one.spellings | one.typed
    # Splitting no times drops the spaces round a cell. If all are blank it gives no column, hence the padding.
    trimmed = graph.add("StringSplit", name, outputs=2, maxsplit=0)
    found = graph.add(
        "LabelEncoder",
        trimmed,
        domain=ML,
        keys_strings=list(meanings),
        values_floats=[math.nan if category is None else codes[category] for category in meanings.values()],
        default_float=-1.0,
    )
    padded = graph.add("Pad", found, graph.constant([0, 0, 0, 1]), graph.constant(np.float32(math.nan)))
    return graph.add("Cast", graph.add("Gather", padded, graph.constant([0]), axis=1), to=TensorProto.DOUBLE)


def _answers(graph: Graph, program: Program, outputs: str) -> list[ValueInfoProto]:
    labels = program.schema.label_array
    if not len(labels):
        numbers = {"prediction": graph.add("Gather", outputs, graph.constant(0), axis=1)}
        for name, baseline in program.baselines.items():
            left = _exp(graph, graph.add("Mul", numbers["prediction"], graph.constant(-baseline)))
            numbers[name] = graph.add("Sub", graph.constant(1.0), left)
        for name, values in numbers.items():
            graph.publish(values, name)
        return [helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["N"]) for name in numbers]
    if cutoff := program.decision.cutoff:
        share = graph.add("Gather", outputs, graph.constant(cutoff.positive), axis=1)
        is_positive = graph.add("GreaterOrEqual", share, graph.constant(cutoff.least))
        classes = graph.add("Where", is_positive, graph.constant(cutoff.positive), graph.constant(cutoff.negative))
    else:
        tilted = graph.add("Mul", outputs, graph.constant(tilt)) if (tilt := program.decision.tilt) else outputs
        least = graph.add("Sub", graph.add("ReduceMax", tilted, graph.constant([1])), graph.constant(TIE))
        tied = graph.add("Cast", graph.add("GreaterOrEqual", tilted, least), to=TensorProto.FLOAT)
        classes = graph.add("ArgMax", tied, axis=1, keepdims=0)
    if labels.dtype == object:
        labels = np.array(list(map(str, labels)), object)
    graph.publish(graph.add("Gather", graph.constant(labels), classes), "prediction")
    graph.publish(outputs, "probabilities")
    return [
        helper.make_tensor_value_info("prediction", helper.np_dtype_to_tensor_dtype(labels.dtype), ["N"]),
        helper.make_tensor_value_info("probabilities", TensorProto.DOUBLE, ["N", len(labels)]),
    ]
