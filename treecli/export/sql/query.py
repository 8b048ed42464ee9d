"""The whole query: a comment, the cleaning, and the trees."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from treecli.common.messages import TreecliError, UsageError, exact_number, quoted, some, spell
from treecli.export.category_input import CategoryInput
from treecli.export.comment import column_lines, comment
from treecli.export.inputs import DateInput, NumberInput, TextInput, TimeInput
from treecli.export.intervals import IntervalProgram
from treecli.export.lowering import Program
from treecli.export.options import ExportOptions
from treecli.export.sql import literals
from treecli.export.sql.categories import clean_categories
from treecli.export.sql.dates import clean_dates
from treecli.export.sql.dialects import Dialect, dialect_named
from treecli.export.sql.links import INVERSE_LINKS, Subqueries, interval_ends, risk
from treecli.export.sql.numbers import clean_numbers, number_condition
from treecli.export.sql.stages import Cleaned, Names, Stages, cell
from treecli.export.sql.texts import clean_texts
from treecli.export.sql.times import clean_times
from treecli.export.tree_code import steps
from treecli.io.column_names import listed_names
from treecli.model.decision import TIE
from treecli.model.ensemble import Ensemble
from treecli.model.trees.tree import Tree

MOST_TESTS = 150_000  # DuckDB takes over a minute to plan so many
MOST_CONDITIONS = 50_000  # different ones. SQLite's time grows with their square
_DEEPEST_NESTING = 11  # before 3.46, SQLite's parser holds 100 symbols, and a nested CASE takes up to six
_SUMMANDS_IN_A_ROW = 50  # SQLite and DuckDB both stop at expressions 1,000 deep, and a + b + c is 3 deep
_MOST_CLASSES = 200  # choosing among a forest's classes compares every pair
_MOST_UNFENCED = 100  # tests. Without fences, a view of the query can still use the table's indexes
_CLEANERS: dict[type, Callable[[Any, Stages, Names], Cleaned]] = {
    NumberInput: clean_numbers,
    DateInput: clean_dates,
    TimeInput: clean_times,
    CategoryInput: clean_categories,
    TextInput: clean_texts,
}


def to_sql(program: Program, options: ExportOptions) -> str:
    classes, ensemble = program.schema.classes, program.ensemble
    if ensemble.trees.leaf_count > 4 * MOST_CONDITIONS:
        raise program.too_large("SQL", instead="onnx")
    if len(classes) > _MOST_CLASSES and (not ensemble.is_single_tree or options.proba):
        raise TreecliError(
            f"SQL for over {_MOST_CLASSES} classes needs {spell('model', 'tree')}, and no {spell('proba')}. "
            f"{spell('format', 'onnx')} has no such limit."
        )
    query, labels = _Query(program, options), literals.labels(program.schema.labels)
    if scale := options.points_scale:
        if options.proba:
            raise UsageError(f"{spell('points')} gives a query of points alone, so it takes no {spell('proba')}.")
        total = query.total(program.in_points(scale), 0, exact_number)
        return query.select([f"CAST({total} AS INTEGER) AS points"])
    shares = _share_names(classes if options.proba else [], dialect_named(options.dialect))
    linking = INVERSE_LINKS[ensemble.link](len(ensemble.base))
    if program.intervals:
        return query.select_with_intervals(program.intervals, {"sums": [query.output(0)], **linking})
    if not (classes or linking or program.baselines):
        return query.select([f"{query.output(0)} AS prediction"])
    if classes and ensemble.is_single_tree:
        prediction = query.case(ensemble.trees[0], [labels[at] for at in program.leaf_classes()], guarded=True)
        return query.select(
            [f"{prediction} AS prediction", *(f"{query.output(at)} AS {name}" for at, name in enumerate(shares))]
        )
    sums = {"sums": [query.output(at) for at in range(len(ensemble.base))], **linking}
    columns = [f"treecli_{at} AS {name}" for at, name in enumerate(shares)]
    columns += [f"{risk(baseline)} AS {literals.name(name)}" for name, baseline in program.baselines.items()]
    return query.select([f"{_decided(program, labels) if classes else 'treecli_0'} AS prediction", *columns], sums)


def _share_names(classes: Sequence[str], dialect: Dialect) -> list[str]:
    """Names that would be one, once the database has cut them short, start with the class's number."""
    names = [f"proba_{name}" for name in classes]
    cut = [name.encode(errors="replace")[: dialect.name_bytes].decode(errors="ignore") for name in names]
    return [
        literals.name(f"proba_{at + 1}_{classes[at]}" if cut.count(cut[at]) > 1 else name)
        for at, name in enumerate(names)
    ]


def _decided(program: Program, labels: list[str]) -> str:
    if cutoff := program.decision.cutoff:
        whens = [f"WHEN treecli_{cutoff.positive} >= {literals.double(cutoff.least)} THEN {labels[cutoff.positive]}"]
    else:
        tilt = [f" * {literals.double(factor)}" for factor in program.decision.tilt] or [""] * len(labels)
        whens = [
            "WHEN "
            + " AND ".join(
                f"treecli_{at}{tilt[at]} >= treecli_{later}{tilt[later]} - {TIE}"
                for later in range(at + 1, len(labels))
            )
            + f" THEN {label}"
            for at, label in enumerate(labels[:-1])
        ]
    last = labels[cutoff.negative if cutoff else -1]
    return literals.case("WHEN treecli_0 IS NULL THEN NULL", *whens, f"ELSE {last}")


def _select(columns: Sequence[str], source: str) -> str:
    return "SELECT" + literals.indented("\n" + ",\n".join(columns)) + f"\nFROM {source} AS t"


class _Query:
    """A column is cleaned when a test first needs it, so the trees are written before what goes ahead of them."""

    def __init__(self, program: Program, options: ExportOptions) -> None:
        self._program, self._table, self._tests = program, literals.table(options.table or "data"), 0
        self._kept = list(dict.fromkeys(listed_names(options.keep or (), program.knows_column)))
        self._dialect, self._points = dialect_named(options.dialect), options.points_scale
        self._conditions: set[str] = set()
        self._cleaned: dict[int, Cleaned] = {}
        self._derived: dict[int, Cleaned] = {}  # computed from those, one subquery later
        self._stages = Stages(self._dialect, [*(one.column.name for one in program.inputs.values()), *self._kept])
        self._names = Names(f"treecli_{at}" for at in range(max(len(program.schema.classes) + 1, 3)))
        self._schema = program.schema  # of the trees being written
        self._unreadable = self._names.new("unreadable column")

    def output(self, output: int, ensemble: Ensemble | None = None) -> str:
        ensemble = ensemble or self._program.ensemble
        quotient = "" if ensemble.divisor == 1 else f" / {exact_number(ensemble.divisor)}"
        return f"CAST({self.total(ensemble, output, literals.double)} AS DOUBLE PRECISION){quotient}"

    def total(self, ensemble: Ensemble, output: int, literal: Callable[[float], str]) -> str:
        """The first tree alone is guarded, since its NULL makes the sum NULL."""
        summands = [literal(ensemble.base[output])] if ensemble.base[output] else []
        for index, summand in enumerate(ensemble.summands_of(output)):
            summands.append(
                self.case(summand.tree, list(map(literal, summand.leaf_outputs(output).tolist())), not index)
            )
        while len(summands) > 1:
            rows = range(0, len(summands), _SUMMANDS_IN_A_ROW)
            summands = ["(" + "\n+ ".join(summands[first : first + _SUMMANDS_IN_A_ROW]) + ")" for first in rows]
        return summands[0] if summands else "0"

    def case(self, tree: Tree, leaf_values: Sequence[str], guarded: bool) -> str:
        lines = ["CASE", f"  WHEN t.{self._unreadable} IS NOT NULL THEN NULL"] if guarded else ["CASE"]
        for step in steps(tree, self._schema, leaf_values):
            indent = "  " * step.nesting
            if step.test:
                condition = self._feature(step.test.feature).condition(step.test)
                lines.append(f"{indent}  WHEN {condition} THEN {step.value or 'CASE'}")
                self._tests += 1
                self._conditions.add(condition)
            elif len(lines) == 1:
                return str(step.value)
            else:
                lines += [f"{indent}  ELSE {step.value}", f"{indent}END"]
            if self._tests > MOST_TESTS or len(self._conditions) > MOST_CONDITIONS or step.nesting > _DEEPEST_NESTING:
                raise self._program.too_large("SQL", instead="onnx")
        return "\n".join(lines)

    def _feature(self, feature: int) -> Cleaned:
        if self._program.intervals and feature == self._program.intervals.prediction:
            return Cleaned({}, number_condition("treecli_0"))
        if derived := self._program.derived.get(feature):
            if feature not in self._derived:
                source = self._feature(derived.derivation.source)
                self._derived[feature] = derived.sql(source, self._dialect, self._names)
            return self._derived[feature]
        if feature not in self._cleaned:
            one = self._program.inputs[feature]
            self._cleaned[feature] = _CLEANERS[type(one)](one, self._stages, self._names)
        return self._cleaned[feature]

    def select_with_intervals(self, intervals: IntervalProgram, sums: Subqueries) -> str:
        """The last of the `sums` has the prediction."""
        self._schema = intervals.schema
        forests = [self.output(0, intervals.centre), self.output(0, intervals.scale)]
        carried = [self._unreadable, *(name for at in intervals.features for name in self._feature(at).columns)]
        more, columns = interval_ends(intervals, forests)
        return self.select(columns, sums | more, dict.fromkeys(sums, carried))

    def select(
        self, columns: list[str], sums: Mapping[str, list[str]] = {}, carried: Mapping[str, list[str]] = {}
    ) -> str:
        """`sums` are subqueries that each read the last, and number their columns. `columns` read the very last.

        A subquery also passes on any cleaned columns that are `carried` for it.
        """
        aliases = {name: self._names.new(name) for name in self._kept}
        subqueries = self._cleaning([_as(cell(name), alias) for name, alias in aliases.items()])
        self._check_width(subqueries)
        is_cheap_to_copy = self._tests <= _MOST_UNFENCED and len(self._stages.levels) <= 1
        fences = dict.fromkeys(subqueries, not is_cheap_to_copy)
        for name, values in sums.items():
            numbered = (f"{value} AS treecli_{at}" for at, value in enumerate(values))
            passed = (f"t.{alias}" for alias in [*aliases.values(), *carried.get(name, ())])
            subqueries[name], fences[name] = [*passed, *numbered], True
        parts, source = [], self._table
        for name, selected in subqueries.items():
            body = f"{_select(selected, source)} {self._dialect.fence * fences[name]}".rstrip()
            source = f"treecli_{name}"
            parts.append(f"{source} AS (" + literals.indented("\n" + body) + "\n)")
        kept = [_as(f"t.{aliases[name]}", literals.name(name)) for name in self._kept]
        lines = [*comment("--", self._sentences()), "WITH " + ", ".join(parts), _select([*kept, *columns], source)]
        return "\n".join(lines) + "\n"

    def _check_width(self, subqueries: dict[str, list[str]]) -> None:
        width, most = 0, self._dialect.most_columns
        for selected in subqueries.values():
            width = len(selected) + (width - 1) * (selected[0] == "t.*")
            if most and width > most:
                raise TreecliError(
                    f"The model reads too many columns for {self._dialect.title}: a step of the query would have over "
                    f"{most:,}. Give {spell('dialect', 'duckdb')} or {spell('format', 'python')}, or fit on fewer."
                )

    def _cleaning(self, kept: list[str]) -> dict[str, list[str]]:
        """Each subquery's name and columns."""
        names = {feature: self._program.schema.features[feature].name for feature in self._cleaned}
        columns, derived = (
            [f"{value} AS {name}" for one in features.values() for name, value in one.columns.items()]
            for features in (self._cleaned, self._derived)
        )
        subqueries = self._stages.subqueries([*self._kept, *names.values()], [*kept, *columns])
        faults = [
            f"WHEN {one.is_unreadable} THEN {literals.text(names[feature])}"
            for feature, one in self._cleaned.items()
            if one.is_unreadable
        ]
        unreadable = f"{literals.case(*faults) if faults else 'CAST(NULL AS TEXT)'} AS {self._unreadable}"
        if not faults:
            return subqueries | {"checked": [*kept, *columns, unreadable]}
        return subqueries | {"clean": [*kept, *columns], "checked": ["t.*", *derived, unreadable]}

    def _sentences(self) -> Iterator[str]:
        program = self._program
        yield from program.description_of_points(self._points) if self._points else program.description
        gives = "points" if self._points else "a prediction"
        yield f"For {self._dialect.title}. It gives {gives} for each row of {self._table}."
        yield from column_lines([program.inputs[feature] for feature in self._cleaned])
        markers = some(sorted(program.schema.markers.anywhere), 20)
        yield f"Each column is cleaned once, ahead of the model. These are missing: NULL, {markers}."
        for one in (program.inputs[feature] for feature in self._cleaned if program.inputs[feature].column.markers):
            yield f"In {quoted(one.column.name)} they are: NULL, {some(sorted(one.markers.anywhere), 20)}."
        yield (
            f"A cell that cannot be read gives its row a NULL prediction, and {self._unreadable} in treecli_checked "
            "names it."
        )
        yield from program.warnings


def _as(value: str, name: str) -> str:
    return value if value == f"t.{name}" else f"{value} AS {name}"
