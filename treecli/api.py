"""The Python interface: `fit`, `load`, `compare` and `forecast`, and what they return."""

import difflib
import io
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from treecli.analysis.importance import DEFAULT_REPEATS, check_one_method, own_importance, permutation_importance
from treecli.analysis.listing import Listing
from treecli.analysis.summary import summarise
from treecli.common.arrays import Array, Floats, Label
from treecli.common.json_values import to_json_value
from treecli.common.messages import TreecliError, UsageError, as_flag, some, spelling, visible
from treecli.common.option_checks import sort_options
from treecli.common.output_files import Output, atomic_write, check_output
from treecli.common.permissions import UNRESTRICTED, Permissions
from treecli.common.type_checks import PathName, require
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.options import ColumnOptions
from treecli.io.options import Data, ReadOptions
from treecli.model.decision import DecisionOptions
from treecli.model.file import load_model, read_model, save_model, write_model
from treecli.model.file.legacy.pickles import migrated, provide_old_classes
from treecli.model.survival import RiskOptions
from treecli.model.trained import Trained
from treecli.views.descriptions import title
from treecli.views.warnings import seen_remarks, stored_warnings, warnings

if TYPE_CHECKING:
    from treecli.io.frames.writer import DataFrame
    from treecli.learn.pipeline.request import FitRequest
    from treecli.model.forecast import ForecastResult

provide_old_classes()

# These name columns, cells or classes, which a DataFrame may hold in any type.
_LABELS = {"series", *(field.name for field in fields(ColumnOptions) if field.type not in (bool, bool | None))}


def _log_note(note: str) -> None:
    logging.getLogger("treecli").warning("%s", visible(note))


def _check_types(given: dict[str, Any], *groups: type) -> None:
    known = {field.name: field.type for group in groups for field in fields(group)}
    for name in given.keys() - set(known):
        close = difflib.get_close_matches(name, known, n=1)
        raise UsageError(f"There is no option {name!r}." + (f" Did you mean {close[0]!r}?" if close else ""))
    for name in given.keys() - _LABELS:
        require(name, given[name], known[name])


def _options(given: dict[str, Any], *groups: type) -> list[Any]:
    _check_types(given, *groups)
    return sort_options(given, *groups)


def _as_dict(result: object) -> dict[str, Any]:
    fresh: dict[str, Any] = to_json_value(result)
    return fresh


class Model:
    """A trained model of any kind. Methods that take `data` take a DataFrame or a path, and the reading options."""

    def __init__(self, trained: Trained, permissions: Permissions = UNRESTRICTED) -> None:
        self._trained, self._permissions = trained, permissions

    @property
    def classes(self) -> list[Label]:
        """In the order of `predict_proba`'s columns; empty for regression."""
        return list(self._trained.schema.labels)

    @property
    def features(self) -> list[str]:
        """The columns that it was trained on."""
        return [column.name for column in self._trained.schema.columns]

    def summary(self) -> dict[str, Any]:
        """What `treecli fit --json` prints."""
        with spelling(as_flag):
            return _as_dict(summarise(self._trained, warnings(self._trained)))

    def predict(self, data: Data, **options: Any) -> Array:
        """Takes `positive`, and `threshold` or `cost_ratio`, in place of the model's own."""
        deciding, reading = _options(options, DecisionOptions, ReadOptions)
        model = self._trained.deciding(deciding)
        answers = np.concatenate(list(map(model.answers, self._blocks(data, reading))))
        return model.schema.label_array[answers] if self.classes else answers

    def predict_proba(self, data: Data, **reading: Any) -> Floats:
        self._trained.require_classes("predict_proba")
        blocks = self._blocks(data, _options(reading, ReadOptions)[0])
        return np.concatenate(list(map(self._trained.ensemble.predict, blocks)))

    def predict_frame(self, data: Data, **options: Any) -> "DataFrame":
        """The table that `treecli predict` writes. The options are its flags, such as `reasons` and `top`."""
        from treecli.analysis.predictions import PredictOptions, Predictor
        from treecli.io.frames.conversion import as_pandas
        from treecli.io.frames.writer import as_frame

        asked, reading = _options(options, PredictOptions, ReadOptions)
        predictor, frame = Predictor(self._trained, asked, _log_note), as_pandas(data)
        with predictor.open(data if frame is None else frame, reading) as rows:
            titles = predictor.titles(rows)
            kept = {at: rows.header.positions[name] for at, name in enumerate(predictor.kept(rows), bool(asked.top))}
            return as_frame(titles, list(predictor.blocks(rows)), frame, kept, keeps_index=not asked.top)

    def _blocks(self, data: Data, reading: ReadOptions, own_cv: bool = False) -> Iterator[FeatureMatrix]:
        from treecli.analysis.input_watch import watched
        from treecli.data.new_rows import open_rows

        model = self._trained
        with open_rows(data, model.schema, model.used_features, reading, _log_note) as rows:
            blocks = (features for _, features in rows.blocks(only_walked=True))
            # A caller's own folds may hold later or unusual rows on purpose.
            yield from blocks if own_cv else watched(model, rows, blocks, lambda features: features, _log_note)

    def evaluate(
        self, data: Data, *, thresholds: bool = False, by: Label | None = None, **options: Any
    ) -> dict[str, Any]:
        """What `treecli evaluate --json` prints."""
        from treecli.analysis.evaluate import evaluate

        require("thresholds", thresholds, bool)
        deciding, reading, risk = _options(options, DecisionOptions, ReadOptions, RiskOptions)
        model, column = self._trained.told_at(risk), None if by is None else str(by)
        return evaluate(model, data, deciding, thresholds, column, reading, _log_note).as_json()

    def drift(self, data: Data, *, check: bool = False, **reading: Any) -> dict[str, Any]:
        """What `treecli drift --json` prints. With `check`, drift is an error."""
        from treecli.analysis.drift import drift

        require("check", check, bool)
        found = drift(self._trained, data, _options(reading, ReadOptions)[0], _log_note)
        if check and found.drifted:
            raise TreecliError(f"The rows have drifted from training's, in {some(found.drifted)}.")
        return found.as_json()

    def show(self, data: Data | None = None, **options: Any) -> dict[str, Any]:
        """What `treecli show --json` prints. The options are its flags, such as `segments` and `competitors`."""
        from treecli.analysis.show import ShowOptions, scorecard_for, show
        from treecli.learn.tree.stumps import stumps

        asked, reading = _options(options, ShowOptions, ReadOptions)
        if card := scorecard_for(self._trained, data, asked):
            return _as_dict(card.document())
        return _as_dict(show(self._trained, data, asked, reading, stumps, _log_note).shown())

    def effect(
        self,
        data: Data,
        column: Label,
        *,
        positive: Label | None = None,
        output: PathName | None = None,
        **reading: Any,
    ) -> dict[str, Any]:
        """What `treecli effect --json` prints. `output` is an SVG file to draw the chart in."""
        from treecli.analysis.effect import read_dependence
        from treecli.views.svg.charts import check_chart_name, effect_file

        require("output", output, PathName | None)
        if output is not None:
            check_chart_name(os.fspath(output))
        found = read_dependence(
            self._trained, data, str(column), positive, _options(reading, ReadOptions)[0], _log_note
        )
        if output is not None:
            with atomic_write(Output(Path(output), self._permissions.of(data))) as file:
                file.write(effect_file(found).encode())
        return _as_dict(found.effect())

    def importance(
        self,
        data: Data | None = None,
        *,
        impurity: bool = False,
        repeats: int = DEFAULT_REPEATS,
        seed: int = 0,
        **reading: Any,
    ) -> dict[str, float]:
        """Column name to importance, largest first: as the model keeps it, by `impurity`, or by shuffling `data`."""
        model = self._trained
        require("repeats", repeats, int)
        require("seed", seed, int)
        require("impurity", impurity, bool)
        check_one_method(impurity, data)
        if data is None:
            found = own_importance(model, impurity)
        else:
            found = permutation_importance(model, data, _options(reading, ReadOptions)[0], repeats, seed, _log_note)
            for remark in seen_remarks(model, found.seen):
                _log_note(remark)
        return {feature.name: feature.importance for feature in found.features}

    def terms(self, *, impurity: bool = False) -> dict[str, dict[str, float]]:
        """For each text column that it asks about, its leading terms and their importance, largest first."""
        require("impurity", impurity, bool)
        columns = own_importance(self._trained, impurity).features
        return {one.name: {term.term: term.importance for term in one.terms} for one in columns if one.terms}

    def explain(self, data: Data, row: int, **options: Any) -> dict[str, Any]:
        """One entry of `treecli explain --json`. Rows count from 1."""
        from treecli.analysis.explain import explain_rows, for_explaining

        require("row", row, int)
        deciding, reading = _options(options, DecisionOptions, ReadOptions)
        model, explained = for_explaining(self._trained, deciding)
        return _as_dict(explain_rows(model, data, [row], explained, reading, _log_note)[0])

    @overload
    def export(self, format: Literal["onnx"], **options: Any) -> bytes: ...

    @overload
    def export(self, format: str, **options: Any) -> str: ...

    def export(self, format: str, **options: Any) -> str | bytes:
        """The model as sql, python, dot, svg or html, or as the bytes of onnx. The options are the command's flags."""
        from treecli.export.formats import exporter
        from treecli.export.options import ExportOptions
        from treecli.learn.tree.surrogate import surrogate

        require("format", format, str)
        data = options.pop("data", None)
        asked, reading = _options(options, ExportOptions, ReadOptions)
        export = exporter(self._trained, format, asked, data, reading, surrogate, _log_note)
        # A page or a picture is for others to read, so it is the very one that the command writes.
        with spelling(as_flag) if format in ("html", "svg") else nullcontext():
            return export()

    def save(self, path: str | os.PathLike[str]) -> None:
        require("path", path, PathName)
        save_model(self._trained, Output(Path(path), self._permissions))

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model's file, so it opens in every later release as the file does."""
        file = io.BytesIO()
        write_model(self._trained, file)
        return vars(self) | {"_trained": file.getvalue(), "_permissions": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _permissions=UNRESTRICTED)
        stored = state["_trained"]
        self._trained = read_model(io.BytesIO(stored), "The pickle") if isinstance(stored, bytes) else migrated(stored)

    def __str__(self) -> str:
        """What `treecli show` prints."""
        from treecli.analysis.scorecard import Scorecard
        from treecli.views.scorecard import scorecard_lines
        from treecli.views.tree import show_lines
        from treecli.views.wrapping import wrap_lines

        model = self._trained
        with spelling(as_flag):
            lines = scorecard_lines(Scorecard(model)) if model.ensemble.is_additive else show_lines(Listing(model))
            return "\n".join(line.plain for line in wrap_lines(lines, None))

    def __repr__(self) -> str:
        return f"<treecli.Model: {visible(title(self._trained))}>"


def fit(data: Data, target: str, *, test: Data | None = None, **options: Any) -> Model:
    """Train on a DataFrame, a file or folder, or a list of files. The options are the flags of `treecli fit`."""
    from treecli.learn.pipeline.fit import fit as learn

    model = learn(_request(data, test, options | {"target": target}), _log_note).model
    for warning in stored_warnings(model):
        _log_note(warning.text)
    return Model(model, UNRESTRICTED.of(data, test))


def _request(data: Data, test: Data | None, options: dict[str, Any]) -> "FitRequest":
    from treecli.learn.pipeline.request import FIT_OPTIONS, FitRequest

    _check_types(options, *FIT_OPTIONS)
    return FitRequest.of(data, test, sort_options(options, ReadOptions)[0], options)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file. No code in it can run."""
    require("path", path, PathName)
    return Model(load_model(Path(path)), UNRESTRICTED.of(path))


def compare(*models: Model | PathName | Sequence[Model | PathName], data: Data, **reading: Any) -> dict[str, Any]:
    """What `treecli compare --json` prints. Give models or their files, one by one or as a list."""
    from treecli.analysis import compare as analysis

    given: list[Any] = [model for one in models for model in (one if isinstance(one, list | tuple) else [one])]
    named = [
        analysis.NamedModel(f"model {at}", one._trained)
        if isinstance(one, Model)
        else analysis.NamedModel(str(one), load(one)._trained)
        for at, one in enumerate(given, 1)
    ]
    return analysis.compare(named, data, _options(reading, ReadOptions)[0], _log_note).as_json()


class Forecast:
    """What `forecast` returns. Its `frame` is the table that `treecli forecast` prints."""

    def __init__(self, result: "ForecastResult") -> None:
        from treecli.io.frames.writer import with_dates

        self._result = result
        self.frame = with_dates(result.columns(), result.table.times.date_column)

    def summary(self) -> dict[str, Any]:
        """What `treecli forecast --json` prints."""
        return self._result.as_json()

    def __str__(self) -> str:
        """The summary that the command prints."""
        from treecli.views.forecast import forecast_lines
        from treecli.views.wrapping import wrap_lines

        return "\n".join(line.plain for line in wrap_lines(forecast_lines(self._result, []), None))


def forecast(data: Data, target: str, *, chart: PathName | None = None, **options: Any) -> Forecast:
    """Forecast from a DataFrame, a file or folder, or a list of files. The options are the command's flags."""
    from treecli.data.series.options import ForecastOptions
    from treecli.export.page.forecast import chart_drawer
    from treecli.learn.forecast.pipeline import forecast as learn

    require("chart", chart, PathName | None)
    asked, reading = _options(options | {"target": target}, ForecastOptions, ReadOptions)
    if chart is None:
        return Forecast(learn(data, reading, asked, _log_note))
    draw = chart_drawer(os.fspath(chart))
    check_output(Path(chart), [])
    result = learn(data, reading, asked, _log_note)
    with atomic_write(Output(Path(chart), UNRESTRICTED.of(data))) as file:
        file.write(draw(result).encode())
    return Forecast(result)
