"""A Python module that needs nothing but the standard library."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from treecli.arrays import Label
from treecli.data.schema import Schema
from treecli.export.branches import Step, accepted_texts, steps, too_large
from treecli.export.options import ExportOptions
from treecli.io.dates import to_datetime
from treecli.model.conditions import Question
from treecli.model.decision import TIE
from treecli.model.ensemble import Ensemble, Link, Term
from treecli.model.leaves import ClassLeaves
from treecli.model.model import Trained
from treecli.words import exact_number

MOST_LEAVES = 500_000  # past this, compiling the module takes Python gigabytes

_PREAMBLE = '''"""A model exported by treecli.

predict(row) takes a dict from column name to value, with None for a missing one.
"""

from datetime import datetime, timezone


class _Missing:
    """Neither below nor above anything."""

    def __le__(self, other):
        return False

    __gt__ = __le__


MISSING = _Missing()


def _text(value):
    whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if whole else value).strip()


def _date(value):
    moment = datetime.fromisoformat(str(value).strip())
    return moment.astimezone(timezone.utc).replace(tzinfo=None) if moment.tzinfo else moment


def _read(row):
    values = {name: row[name] for name in COLUMNS}
    return {name: MISSING if cell is None or cell != cell else COLUMNS[name](cell) for name, cell in values.items()}

'''
_READERS = {"numeric": "float", "categorical": "_text", "date": "_date"}
_INVERSE_LINKS: dict[Link, str] = {"identity": "{}", "log": "exp({})"}
_REGRESSION = """
def predict(row):
    x = _read(row)
    return {output}
"""
_CLASSIFICATION = """
def _probabilities(row):
    x = _read(row)
    totals = {base}
    for tree in TREES:
        for label, share in tree(x).items():
            totals[label] += share
    return {{label: {output} for label, total in totals.items()}}


def predict(row):
    shares = _probabilities(row)
    best = max(shares.values())
    return next(label for label in CLASSES if shares[label] >= best - {tie})
"""
_PROBA = """

def predict_proba(row):
    return _probabilities(row)
"""


def to_python(model: Trained, options: ExportOptions) -> str:
    if model.ensemble.trees.leaf_count > MOST_LEAVES:
        raise too_large(model, "a Python module")
    schema, ensemble, labels = model.schema, model.ensemble, [_literal(label) for label in model.schema.labels]
    used = [schema.features[index] for index in model.used_features]
    lines = [_PREAMBLE, f"TARGET = {schema.target.name!r}", "COLUMNS = {"]
    lines += [*(f"    {column.name!r}: {_READERS[column.kind]}," for column in used), "}"]
    if labels:
        lines.append(f"CLASSES = [{', '.join(labels)}]")
    lines += ["", _predict(ensemble, bool(labels)) + (_PROBA if options.proba else "")]
    for number, term in enumerate(ensemble.terms(), 1):
        lines += ["", f"def _tree_{number}(x):", *_body(schema, term, labels), ""]
    lines += ["", "TREES = [", *(f"    _tree_{number}," for number in range(1, len(ensemble.trees) + 1)), "]", ""]
    return "\n".join(lines)


def _predict(ensemble: Ensemble, has_classes: bool) -> str:
    divisor = "len(TREES)" if ensemble.divisor == len(ensemble.trees) else exact_number(ensemble.divisor)
    imports = "" if ensemble.link == "identity" else "from math import exp\n\n"

    def output(total: str) -> str:
        return _INVERSE_LINKS[ensemble.link].format(f"{total} / {divisor}")

    if has_classes:
        base = f"dict(zip(CLASSES, {list(ensemble.base)}))" if any(ensemble.base) else "dict.fromkeys(CLASSES, 0.0)"
        return imports + _CLASSIFICATION.format(base=base, output=output("total"), tie=TIE)
    total = "sum(tree(x) for tree in TREES)"
    return imports + _REGRESSION.format(output=output(f"({ensemble.base[0]} + {total})" if ensemble.base[0] else total))


def _literal(label: Label) -> str:
    return f"float('{label}')" if label in (float("inf"), float("-inf")) else repr(label)


def _leaf_values(term: Term, labels: Sequence[str]) -> list[str]:
    leaves = term.tree.leaves
    if not isinstance(leaves, ClassLeaves):
        return [repr(value) for value in term.leaf_outputs(0).tolist()]
    shares = (term.scale * (leaves.class_weights / leaves.weights[leaves.owners])).tolist()
    entries = [f"{labels[index]}: {share!r}" for index, share in zip(leaves.classes.tolist(), shares, strict=True)]
    starts = leaves.starts.tolist()
    return ["{" + ", ".join(entries[start:end]) + "}" for start, end in pairwise(starts)]


def _body(schema: Schema, term: Term, labels: Sequence[str]) -> Iterator[str]:
    for step in steps(term.tree, schema, _leaf_values(term, labels)):
        indent = "    " * (step.nesting + 1)
        if step.question:
            yield f"{indent}if {_test(step, step.question)}:"
            indent += "    "
        if step.value is not None:
            yield f"{indent}return {step.value}"


def _test(step: Step, question: Question) -> str:
    value = f"x[{question.column.name!r}]"
    if question.categories is not None:
        texts = "{" + ", ".join(map(repr, accepted_texts(question))) + "}"
        if not step.yes:
            return f"{value} not in {texts}" + ("" if step.takes_missing else f" and {value} is not MISSING")
        test = f"{value} in {texts}"
    elif question.threshold is None:
        return f"{value} is {'MISSING' if step.yes else 'not MISSING'}"
    else:
        is_date = question.column.kind == "date"
        limit = (
            repr(to_datetime(question.threshold)).removeprefix("datetime.")
            if is_date
            else exact_number(question.threshold)
        )
        test = f"{value} {'<=' if step.yes else '>'} {limit}"
    return f"{test} or {value} is MISSING" if step.takes_missing else test
