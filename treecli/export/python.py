"""A Python module that needs nothing but the standard library."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from treecli.common.arrays import Label
from treecli.common.messages import exact_number
from treecli.data.schema import Column, Schema
from treecli.export import runtime
from treecli.export.category_input import CategoryInput
from treecli.export.comment import column_lines, comment
from treecli.export.inline import source_of
from treecli.export.inputs import DateInput, Input, TextInput, TimeInput
from treecli.export.lowering import Program
from treecli.export.options import ExportOptions
from treecli.export.tree_code import Test, steps
from treecli.io.cells.dates import to_datetime
from treecli.io.cells.words import spaced_words
from treecli.model.decision import TIE
from treecli.model.ensemble import Ensemble, Summand
from treecli.model.intervals import LEAST_SCALE
from treecli.model.links import MOST_EXPONENT, Link

MOST_LEAVES = 500_000  # past this, compiling the module takes Python gigabytes
_FIGURES_A_LEAF = 6  # so many in a leaf that serves all classes take about as much to compile as a whole leaf

# Users' text stays off the first two lines, where a comment can set the file's encoding.
_DOCSTRING = '''"""A model exported by treecli.

predict(row) takes a dict from column name to cell: text as csv.DictReader gives it, or a typed value. None and NaN are
missing. A cell that cannot be read raises ValueError. The trees come last, after the code that reads cells.
"""
'''
# From the sums: one number, or a dict of them by class.
_INVERSE_LINKS: dict[Link, str] = {
    "identity": "{}",
    "non_negative": "max({}, 0.0)",
    "log": f"math.exp(min({{}}, {MOST_EXPONENT}))",
    "logistic": "softmax(dict(zip(CLASSES, [0.0, {}])))",
    "softmax": "softmax({})",
}
_MANY_SUMS = """totals = {base}
    for tree in TREES:
        for label, share in tree(x).items():
            totals[label] += share"""
_REGRESSION = """
def predict(row):
    x = read_row(row, {tables})
    {sums}
    return {output}
"""
_CLASSIFICATION = """
def _probabilities(row):
    x = read_row(row, {tables})
    {sums}
    return {output}


def predict(row):
    shares = _probabilities(row)
    {decide}
"""
_LIKELIEST = f"""best = max(shares.values())
    return next(label for label in CLASSES if shares[label] >= best - {TIE})"""
_PROBA = """

def predict_proba(row):
    return _probabilities(row)
"""
_RISK = """

def predict_risk(row):
    hazard = predict(row)
    return {{name: -math.expm1(-baseline * hazard) for name, baseline in {baselines!r}.items()}}
"""
_INTERVAL = """

def predict_interval(row):
    prediction = predict(row)
    x = {{**read_row(row, {tables}), {name!r}: prediction}}
    centre = sum(tree(x) for tree in CENTRE_TREES) / len(CENTRE_TREES)
    scale = sum(tree(x) for tree in SCALE_TREES) / len(SCALE_TREES) + {least}
    lower, upper = (prediction + {unit!r} * (centre + scale * z) for z in {z!r})
    return {{"lower": min({lower}, prediction), "upper": max(upper, prediction)}}
"""


def to_python(program: Program, options: ExportOptions) -> str:
    ensemble, labels = program.ensemble, [_literal(label) for label in program.schema.labels]
    if ensemble.trees.leaf_count * max(ensemble.trees[0].leaves.width / _FIGURES_A_LEAF, 1) > MOST_LEAVES:
        raise program.too_large("a Python module", instead="onnx")
    inputs = list(program.inputs.values())
    gaps = {gaps: f"_GAPS_{at}" for at, gaps in enumerate(dict.fromkeys(one.gaps for one in inputs), 1)}
    readers = {one: _reader(one) for one in inputs}
    needed = ["math", "Gaps", "read_row", *(reader for reader, _ in readers.values())]
    needed += ["softmax"] if "softmax" in _INVERSE_LINKS[ensemble.link] else []
    lines = [
        _DOCSTRING,
        *comment("#", [*program.description, *column_lines(inputs), *program.warnings]),
        "",
        source_of(runtime.__name__, needed, [one.python()[0] for one in program.derived.values()]),
        "\n",
        *(f"{name} = Gaps({one.texts}, {one.any_case}, {_numbers(one.values)})" for one, name in gaps.items()),
        f"TARGET = {program.schema.target.name!r}",
        "COLUMNS = {",
    ]

    def call(one: Input, **more: object) -> str:
        reader, arguments = readers[one]
        given = (f"{key}={value!r}" for key, value in (arguments | more).items() if value or key == "names")
        return f"{reader}({', '.join([gaps[one.gaps], *given])})"

    lines += [f"    {one.column.name!r}: {call(one)}," for one in inputs]
    lines += ["}", *_derived_table(program, call), *([f"CLASSES = [{', '.join(labels)}]"] if labels else [])]
    extra = _RISK.format(baselines=program.baselines) if program.baselines else _PROBA * options.proba
    lines += ["", _predict(program, labels) + extra + _predict_interval(program)]
    lines += _trees("tree", ensemble, program.schema, _labels_of_sums(program, labels))
    if intervals := program.intervals:
        lines += _trees("centre_tree", intervals.centre, intervals.schema)
        lines += _trees("scale_tree", intervals.scale, intervals.schema)
    return "\n".join(lines)


def _trees(name: str, ensemble: Ensemble, schema: Schema, labels: Sequence[str] = ()) -> list[str]:
    """A function for each tree, and a list of those."""
    lines, names = [], [f"_{name}_{number}" for number in range(1, len(ensemble.trees) + 1)]
    for own, summand in zip(names, ensemble.summands(), strict=True):
        lines += ["", f"def {own}(x):", *_body(schema, summand, labels), ""]
    return [*lines, "", f"{name.upper()}S = [", *(f"    {own}," for own in names), "]", ""]


def _reader(one: Input) -> tuple[str, dict[str, object]]:
    """A function of runtime.py, and its arguments."""
    column, vocabulary = one.column, one.column.vocabulary
    if isinstance(one, CategoryInput):
        matching = {"decimal": vocabulary.decimal, "case_sensitive": vocabulary.case_sensitive}
        return "categories", {"names": one.keyed, "typed": one.typed, "aliases": one.aliases, **matching}
    if isinstance(one, DateInput):
        return "dates", {"style": column.date_style, "digits": one.digit_count}
    if isinstance(one, TimeInput):
        return "times", {}
    if isinstance(one, TextInput):
        return "texts", {}
    return "numbers", {"decimal": column.decimal, "booleans": one.cell_format.zero_one, "units": column.units}


def _derived_table(program: Program, call: Callable[..., str]) -> list[str]:
    lines = []
    for one in program.derived.values():
        function, keywords, arguments = one.python()
        given = ", ".join([call(one.source, **keywords), *map(repr, arguments)])
        lines.append(f"    {one.column.name!r}: ({one.source.column.name!r}, {function.__name__}({given})),")
    return ["PARTS = {", *lines, "}"] if lines else []


def _tables(program: Program) -> str:
    return "COLUMNS, PARTS" if program.derived else "COLUMNS"


def _predict_interval(program: Program) -> str:
    if not (intervals := program.intervals):
        return ""
    lower = "max(lower, 0.0)" if intervals.never_negative else "lower"
    return _INTERVAL.format(
        tables=_tables(program), name=intervals.name, least=LEAST_SCALE, unit=intervals.unit, z=intervals.z, lower=lower
    )


def _predict(program: Program, labels: Sequence[str]) -> str:
    ensemble, tables = program.ensemble, _tables(program)
    divisor = " / len(TREES)" if ensemble.divisor == len(ensemble.trees) else f" / {exact_number(ensemble.divisor)}"
    divisor *= ensemble.divisor != 1
    if _labels_of_sums(program, labels):
        base = f"dict(zip(CLASSES, {list(ensemble.base)}))" if any(ensemble.base) else "dict.fromkeys(CLASSES, 0.0)"
        sums = _MANY_SUMS.format(base=base)
        raw = f"{{label: total{divisor} for label, total in totals.items()}}" if divisor else "totals"
    else:
        sums = "total = " + f"{ensemble.base[0]} + " * bool(ensemble.base[0]) + "sum(tree(x) for tree in TREES)"
        raw = f"total{divisor}"
    output = _INVERSE_LINKS[ensemble.link].format(raw)
    if not labels:
        return _REGRESSION.format(tables=tables, sums=sums, output=output)
    decide = _LIKELIEST
    if tilt := program.decision.tilt:
        decide = f"shares = {{label: shares[label] * factor for label, factor in zip(CLASSES, {tilt})}}\n    {decide}"
    if cutoff := program.decision.cutoff:
        positive = labels[cutoff.positive]
        decide = f"return {positive} if shares[{positive}] >= {cutoff.least} else {labels[cutoff.negative]}"
    return _CLASSIFICATION.format(tables=tables, sums=sums, output=output, decide=decide)


def _labels_of_sums(program: Program, labels: Sequence[str]) -> Sequence[str]:
    """The class of each sum. Empty if the trees add up to one number."""
    return labels if len(program.ensemble.base) == len(labels) else ()


def _literal(label: Label) -> str:
    return f"float('{label}')" if label in (float("inf"), float("-inf")) else repr(label)


def _numbers(values: Sequence[float]) -> str:
    return "(" + "".join(f"{_literal(value)}, " for value in values).rstrip() + ")"


def _leaf_values(summand: Summand, labels: Sequence[str]) -> list[str]:
    starts, outputs, values = (part.tolist() for part in summand.addends)
    if not labels:
        return list(map(repr, values))
    if summand.tree.leaves.width > 1:
        return [f"dict(zip(CLASSES, {_numbers(values[start:end])}))" for start, end in pairwise(starts)]
    entries = [f"{labels[output]}: {share!r}" for output, share in zip(outputs, values, strict=True)]
    return ["{" + ", ".join(entries[start:end]) + "}" for start, end in pairwise(starts)]


def _body(schema: Schema, summand: Summand, labels: Sequence[str]) -> Iterator[str]:
    for step in steps(summand.tree, schema, _leaf_values(summand, labels)):
        indent = "    " * (step.nesting + 1)
        if step.test:
            yield f"{indent}if {_condition(step.test)}:"
            indent += "    "
        if step.value is not None:
            yield f"{indent}return {step.value}"


def _limit(column: Column, threshold: float) -> str:
    """A threshold as Python source, of the type that the column's reader gives."""
    if column.kind == "date":
        return repr(to_datetime(threshold)).removeprefix("datetime.")
    return _literal(column.shown(threshold)).removesuffix(".0")


def _condition(test: Test) -> str:
    question = test.question
    value = f"x[{question.column.name!r}]"
    if question.contains is not None:
        return f"{spaced_words(question.contains)!r} {'in' if test.yes else 'not in'} {value}"
    if question.categories is not None:
        names = "{" + ", ".join(map(repr, question.category_names)) + "}"
        if not test.yes:
            return f"{value} not in {names}" + ("" if test.passes_missing else f" and {value} is not MISSING")
        condition = f"{value} in {names}"
    elif question.threshold is None:
        return f"{value} is {'MISSING' if test.yes else 'not MISSING'}"
    else:
        condition = f"{value} {'<=' if test.yes else '>'} {_limit(question.column, question.threshold)}"
    return f"{condition} or {value} is MISSING" if test.passes_missing else condition
