"""From scikit-learn's arguments to a treecli model, and its answers back again."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec import structs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from treecli import api
from treecli.common.arrays import Array, Floats, Ints
from treecli.common.messages import UsageError
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.roles import DIRECTION_NAMES
from treecli.data.schema import Vocabulary, is_boolean
from treecli.io.frames.conversion import as_pandas
from treecli.io.frames.reader import as_label, cell_text
from treecli.io.options import ReadOptions
from treecli.learn.pipeline.assemble import FitOutcome
from treecli.learn.pipeline.fit import fit
from treecli.learn.validation.sampling import Sampling
from treecli.model.file.legacy.pickles import upgrade_estimator, was_fitted_on_floats
from treecli.model.metrics.scores import ClassificationScores
from treecli.model.trained import Trained


@dataclass(kw_only=True, repr=False, eq=False)
class Adapter(BaseEstimator):
    """After `fit`, `model_` is the treecli model, to print, save or export."""

    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    random_state: Any = None
    monotonic_cst: Any = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgrade_estimator(state))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if (typed := as_pandas(X)) is not None and (
            reset or typed is X or not was_fitted_on_floats(self._trained.schema)
        ):
            X = validate_data(self, typed, reset=reset, skip_check_array=True)
        else:
            X = pd.DataFrame(validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False))
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)])
        frame: pd.DataFrame = X.set_axis(list(names), axis=1)
        return frame

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        frame = self._frame(X, reset=True)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        truth = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        given = np.asarray(1 if sample_weight is None else sample_weight)
        weights = column_or_1d(given if given.ndim else np.full(len(truth), given), dtype=np.float64)
        check_consistent_length(frame, truth, weights)
        if not weights.any():
            raise ValueError("Sample weights must contain at least one non-zero number.")
        features = list(frame.columns)
        target = _unused_name(_name_of(y), features)
        weight = _unused_name("weight", [*features, target])
        targets, weights = self._targets(truth, weights)
        options = self._options(len(frame)) | {
            "target": target,
            "weight": None if (weights == 1).all() else weight,
            "task": "classification" if is_classifier(self) else "regression",
            "features": features,
        }
        options |= self._directions(features, targets[weights > 0])
        table = frame.copy(deep=False)
        table[target], table[weight] = targets, weights
        request = replace(api._request(table, None, options), sampling=self._sampling(weights), as_given=True)
        fitted = fit(request, api._log_note)
        self.model_ = api.Model(self._labelled(fitted.model))
        self._after_fit(fitted, frame, targets, weights)
        return self

    def _directions(self, features: list[str], targets: Array) -> dict[str, Any]:
        """`monotonic_cst` has -1, 0 or 1 for each feature, or is a dict of some features' names."""
        if (given := self.monotonic_cst) is None:
            return {}
        if not isinstance(given, Mapping):
            if np.shape(given) != (len(features),):
                raise UsageError(
                    f"`monotonic_cst` has the shape {np.shape(given)}, but X has {len(features)} features."
                )
            given = dict(zip(features, given, strict=True))
        if wrong := [value for value in given.values() if value not in (-1, 0, 1)]:
            raise UsageError(f"`monotonic_cst` takes -1, 0 or 1 for a feature, not {wrong[0]}.")
        options: dict[str, Any] = {
            option: [name for name in given if given[name] == sign] for sign, option in DIRECTION_NAMES.items()
        }
        if is_classifier(self) and any(given.values()):
            if self.n_classes_ > 2:
                raise UsageError(f"`monotonic_cst` needs two classes, but y has {self.n_classes_}.")
            options["positive"] = 1 if targets.min() < targets.max() else None
        return options

    def _targets(self, truth: Array, weights: Floats) -> tuple[Array, Floats]:
        return truth.astype(np.float64), weights

    def _sampling(self, weights: Floats) -> Sampling:
        return Sampling()

    def _labelled(self, model: Trained) -> Trained:
        return model

    def _after_fit(self, fitted: FitOutcome, frame: pd.DataFrame, targets: Array, weights: Floats) -> None:
        pass

    @property
    def _jobs(self) -> int | None:
        return None

    @property
    def _criterion(self) -> Any:
        return self.criterion

    def _options(self, rows: int) -> dict[str, Any]:
        def count(value: Any, least: int) -> Any:
            is_fraction = isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1
            return max(math.ceil(value * rows), least) if is_fraction else value

        seed = self.random_state
        return {
            "criterion": "entropy" if self._criterion == "log_loss" else self._criterion,
            "max_depth": self.max_depth,
            "min_samples_split": count(self.min_samples_split, 2),
            "min_samples_leaf": count(self.min_samples_leaf, 1),
            "min_weight_fraction_leaf": self.min_weight_fraction_leaf,
            "max_leaf_nodes": self.max_leaf_nodes,
            "min_impurity_decrease": self.min_impurity_decrease,
            "ccp_alpha": self.ccp_alpha,
            "seed": seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1),
            "jobs": self._jobs,
            "cv": 0,
            "date_parts": False,
        }

    @property
    def _trained(self) -> Trained:
        check_is_fitted(self)
        return self.model_._trained

    def _values(self, X: Any) -> FeatureMatrix:
        """The features, as the trees meet them."""
        check_is_fitted(self)
        (values,) = self.model_._blocks(self._frame(X, reset=False), ReadOptions(), own_cv=True)
        return values

    def _leaves(self, X: Any) -> Iterator[Ints]:
        """For each tree, the node id of each row's leaf."""
        values = self._values(X)
        return (tree.find_nodes(values) for tree in self._trained.ensemble.trees)

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        shares = self.model_.importance()
        return np.array([shares[name] for name in self.model_.features])


def _name_of(y: Any) -> str:
    name = y.columns[0] if hasattr(y, "columns") else getattr(y, "name", None)
    return name.strip() if isinstance(name, str) and name.strip() else "target"


def _unused_name(name: str, taken: list[str]) -> str:
    while name in map(str.strip, taken):
        name += "_"
    return name


class Classifier(ClassifierMixin, Adapter):
    def _targets(self, truth: Array, weights: Floats) -> tuple[Array, Floats]:
        """The labels as indices, since the reader would merge some and take others for missing; and the weights."""
        check_classification_targets(truth)
        self.classes_, indices = np.unique(truth, return_inverse=True)
        self.n_classes_ = len(self.classes_)
        return indices, weights * self._class_weights(truth, indices, weights)

    def _class_weights(self, truth: Array, indices: Ints, weights: Floats) -> Floats | float:
        return 1.0 if self.class_weight is None else np.asarray(compute_sample_weight(self.class_weight, truth))

    def _labelled(self, model: Trained) -> Trained:
        """The model with the true labels in place of their indices."""
        self._class_indices = np.array(model.schema.labels)  # a class whose rows all have weight 0 is not in the model
        labels = list(map(as_label, self.classes_[self._class_indices]))
        names = list(map(cell_text, labels))
        decimal = "." if all(type(label) in (int, float) for label in labels) else None
        vocabulary = Vocabulary(names, len(names), decimal=decimal, case_sensitive=True, boolean=is_boolean(names))
        schema = replace(model.schema, target=replace(model.schema.target, vocabulary=vocabulary), labels=labels)
        name_of = dict(zip(model.schema.classes, names, strict=True))
        scores = {
            rows: structs.replace(old, classes=names, positive=old.positive and name_of[old.positive])
            for rows, old in model.report.scores.items()
            if isinstance(old, ClassificationScores)
        }
        options = model.report.options
        options = replace(options, monotonic_class=options.monotonic_class and name_of[options.monotonic_class])
        return replace(model.reporting(scores=scores, options=options), schema=schema)

    def _for_all_classes(self, outputs: Floats) -> Floats:
        if outputs.shape[1] == self.n_classes_:
            return outputs
        proba = np.zeros((len(outputs), self.n_classes_))
        proba[:, self._class_indices] = outputs
        return proba

    def predict_proba(self, X: Any) -> Floats:
        return self._for_all_classes(self._trained.ensemble.predict(self._values(X), self._jobs))

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        answers = self._trained.answers(self._values(X), self._jobs)
        return np.asarray(self.classes_[self._class_indices[answers]])


class Regressor(RegressorMixin, Adapter):
    def predict(self, X: Any) -> Floats:
        return self._trained.answers(self._values(X), self._jobs)
