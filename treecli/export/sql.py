"""One SELECT that SQLite, DuckDB and PostgreSQL all run."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

from treecli.arrays import Label
from treecli.errors import TreecliError
from treecli.export.branches import Step, accepted_texts, steps, too_large
from treecli.export.options import ExportOptions
from treecli.io.dates import to_datetime
from treecli.model.conditions import Question
from treecli.model.decision import TIE
from treecli.model.ensemble import Link
from treecli.model.model import Trained
from treecli.model.tree import Tree
from treecli.options import spell
from treecli.words import exact_number

MOST_TESTS = 50_000  # the time that SQLite takes to plan a query grows with their square
_DEEPEST_NESTING = 11  # before 3.46, SQLite's parser holds 100 symbols, and a nested CASE takes up to six
_TERMS_IN_A_ROW = 50  # SQLite and DuckDB both stop at expressions 1,000 deep, and a + b + c is 3 deep
_MOST_CLASSES = 200  # choosing among a forest's classes compares every pair
_INVERSE_LINKS: dict[Link, str] = {"identity": "{}", "log": "EXP({})"}


def to_sql(model: Trained, options: ExportOptions) -> str:
    if model.ensemble.trees.leaf_count > 4 * MOST_TESTS:
        raise too_large(model, "SQL")
    writer, classes, ensemble = _Writer(model), model.schema.classes, model.ensemble
    if len(classes) > _MOST_CLASSES and (not ensemble.is_single_tree or options.proba):
        raise TreecliError(
            f"SQL for over {_MOST_CLASSES} classes needs {spell('model', 'tree')}, and no {spell('proba')}."
        )
    source = f"FROM {_table(options.table or 'data')} AS t"
    kept = [f"t.{_name(name)}" for name in ([options.keep] if isinstance(options.keep, str) else options.keep)]
    labels = _labels(model.schema.labels)
    if not classes:
        return _select([*kept, f"{writer.output(0)} AS prediction"], source)
    if ensemble.is_single_tree:
        stats = ensemble.stats()
        answers = stats.leaf_predictions
        columns = [*kept, f"{writer.case(stats.tree, [labels[int(at)] for at in answers])} AS prediction"]
        shares = [
            f"{writer.output(at)} AS {_name('proba_' + name)}" for at, name in enumerate(classes) if options.proba
        ]
        return _select(columns + shares, source)
    inner = _select([*kept, *(f"{writer.output(at)} AS treecli_{at}" for at in range(len(classes)))], source)
    shares = [f"treecli_{at} AS {_name('proba_' + name)}" for at, name in enumerate(classes) if options.proba]
    # The OFFSET stops an engine from copying the trees into every place that names their result.
    source = f"FROM (\n{inner}LIMIT 1000000000000000000 OFFSET 0\n) AS t"
    return _select([*kept, f"{_likeliest(labels)} AS prediction", *shares], source)


def _select(columns: list[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\n{source}\n"


def _likeliest(labels: list[str]) -> str:
    whens = [
        "WHEN "
        + " AND ".join(f"treecli_{at} >= treecli_{later} - {TIE}" for later in range(at + 1, len(labels)))
        + f" THEN {label}"
        for at, label in enumerate(labels[:-1])
    ]
    return "\n    ".join(["CASE", *whens, f"ELSE {labels[-1]}"]) + "\n  END" if whens else labels[0]


class _Writer:
    def __init__(self, model: Trained) -> None:
        self._model, self._tests = model, 0

    def output(self, output: int) -> str:
        ensemble = self._model.ensemble
        terms = [_double(ensemble.base[output])] if ensemble.base[output] else []
        terms += [
            self.case(term.tree, list(map(_double, term.leaf_outputs(output).tolist()))) for term in ensemble.terms()
        ]
        while len(terms) > 1:
            rows = range(0, len(terms), _TERMS_IN_A_ROW)
            terms = ["(" + "\n  + ".join(terms[first : first + _TERMS_IN_A_ROW]) + ")" for first in rows]
        quotient = "" if ensemble.divisor == 1 else f" / {exact_number(ensemble.divisor)}"
        return _INVERSE_LINKS[ensemble.link].format(f"CAST({terms[0]} AS DOUBLE PRECISION){quotient}")

    def case(self, tree: Tree, leaf_values: Sequence[str]) -> str:
        lines = ["CASE"]
        for step in steps(tree, self._model.schema, leaf_values):
            indent = "  " * (step.nesting + 1)
            if step.question:
                lines.append(f"{indent}  WHEN {_test(step, step.question)} THEN {step.value or 'CASE'}")
                self._tests += 1
            elif len(lines) == 1:
                return str(step.value)
            else:
                lines += [f"{indent}  ELSE {step.value}", f"{indent}END"]
            if self._tests > MOST_TESTS or step.nesting > _DEEPEST_NESTING:
                raise too_large(self._model, "SQL")
        return "\n".join(lines)


def _test(step: Step, question: Question) -> str:
    column = f"t.{_name(question.column.name)}"  # qualified, or SQLite would take an absent column for a string
    if question.categories is not None:
        texts = ", ".join(map(_text, accepted_texts(question)))
        test = f"TRIM(CAST({column} AS TEXT)) {'IN' if step.yes else 'NOT IN'} ({texts})"
    elif question.threshold is None:
        return f"{column} IS {'NULL' if step.yes else 'NOT NULL'}"
    elif question.column.kind == "date":
        # As ISO text, which is the one form in which SQLite's strings and the others' dates and timestamps all sort.
        moment = _text(to_datetime(question.threshold).isoformat(" ", "microseconds"))
        test = f"REPLACE(CAST({column} AS TEXT), 'T', ' ') {'<=' if step.yes else '>'} {moment}"
    else:
        test = f"{column} {'<=' if step.yes else '>'} {_threshold(question.threshold)}"
    return f"{test} OR {column} IS NULL" if step.takes_missing else test


def _threshold(value: float) -> str:
    text = exact_number(value)
    if abs(Fraction(text) - Fraction(value)) > Fraction(math.ulp(value)) * Fraction(49, 100):
        return f"{value:.17e}"  # nearly halfway between two floats, where SQLite's parser can pick the wrong one
    return text if len(text) < 10 else _double(value)


def _double(value: float) -> str:
    """With an exponent, or DuckDB would read a DECIMAL and round twice."""
    text = exact_number(value)
    return text if "e" in text else text + "e0"


def _labels(labels: list[Label]) -> list[str]:
    numeric = all(
        isinstance(label, int | float) and not isinstance(label, bool) and abs(label) < 2**63 for label in labels
    )
    return [str(label) if numeric else _text(str(label)) for label in labels]


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _table(name: str) -> str:
    return ".".join(map(_name, name.split("."))) if re.fullmatch(r"\w+(\.\w+){1,2}", name) else _name(name)
