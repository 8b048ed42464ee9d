"""treecli's learner behind scikit-learn's estimator interface, with scikit-learn's parameter names and defaults."""

import math
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from treecli import api
from treecli.arrays import Floats
from treecli.errors import missing_extra
from treecli.model.decision import Decision
from treecli.threads import thread_count

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
    from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
    from sklearn.utils.class_weight import compute_sample_weight
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(missing_extra("sklearn", "treecli.estimators")) from error

__all__ = ["DecisionTreeClassifier", "DecisionTreeRegressor", "RandomForestClassifier", "RandomForestRegressor"]


class _Adapter(BaseEstimator):
    """After `fit`, `model_` is the treecli model, to print, save or export."""

    def _store(self, parameters: dict[str, Any]) -> None:
        for name in parameters.keys() - {"self"}:
            setattr(self, name, parameters[name])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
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
        weights = np.ones(len(truth)) if sample_weight is None else column_or_1d(sample_weight, dtype=np.float64)
        check_consistent_length(frame, truth, weights)
        if not weights.any():
            raise ValueError("Sample weights must contain at least one non-zero number.")
        features = list(frame.columns)
        target, weight = (_unused_name(name, features) for name in ("target", "weight"))
        targets, weights = self._targets(truth, weights)
        task = "classification" if is_classifier(self) else "regression"
        options = self._options(len(frame)) | {"weight": None if (weights == 1).all() else weight}
        table = frame.assign(**{target: targets, weight: weights})
        self.model_ = api.fit(table, target, task=task, features=features, **options)
        return self

    def _targets(self, truth: NDArray[Any], weights: Floats) -> tuple[NDArray[Any], Floats]:
        return truth.astype(np.float64), weights

    def _options(self, rows: int) -> dict[str, Any]:
        def count(value: Any, least: int) -> Any:
            is_fraction = isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1
            return max(math.ceil(value * rows), least) if is_fraction else value

        seed = self.random_state
        return {
            "criterion": "entropy" if self.criterion == "log_loss" else self.criterion,
            "max_depth": self.max_depth,
            "min_samples_split": count(self.min_samples_split, 2),
            "min_samples_leaf": count(self.min_samples_leaf, 1),
            "min_weight_fraction_leaf": self.min_weight_fraction_leaf,
            "max_leaf_nodes": self.max_leaf_nodes,
            "min_impurity_decrease": self.min_impurity_decrease,
            "ccp_alpha": self.ccp_alpha,
            "seed": seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1),
            "cv": 0,
        }

    def _checked(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self._frame(X, reset=False)

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        shares = self.model_.importance()
        return np.array([shares[name] for name in self.model_.features])


def _unused_name(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_"
    return name


class _Classifier(ClassifierMixin, _Adapter):
    def _targets(self, truth: NDArray[Any], weights: Floats) -> tuple[NDArray[Any], Floats]:
        check_classification_targets(truth)
        self.classes_, indices = np.unique(truth, return_inverse=True)
        self.n_classes_ = len(self.classes_)
        return indices, weights if self.class_weight is None else weights * compute_sample_weight(
            self.class_weight, truth
        )

    def predict_proba(self, X: Any) -> Floats:
        frame = self._checked(X)
        proba = np.zeros((len(frame), self.n_classes_))  # a class whose rows all have weight 0 is not in the model
        proba[:, np.array(self.model_.classes)] = self.model_.predict_proba(frame)
        return proba

    def predict(self, X: Any) -> NDArray[Any]:
        indices = Decision().classes(self.predict_proba(X))
        return np.asarray(self.classes_[indices])


class _Regressor(RegressorMixin, _Adapter):
    def predict(self, X: Any) -> Floats:
        frame = self._checked(X)
        return self.model_.predict(frame)


class _Forest(_Adapter):
    def _options(self, rows: int) -> dict[str, Any]:
        jobs = self.n_jobs or 1
        return super()._options(rows) | {
            "n_trees": self.n_estimators,
            "max_features": self.max_features or "all",
            "jobs": jobs if jobs > 0 else max(thread_count(None) + 1 + jobs, 1),
            "cv": 5 if self.oob_score else 0,
        }

    @property
    def oob_score_(self) -> float:
        scores = self.model_.summary()["scores"].get("oob")
        if scores is None:
            raise AttributeError("oob_score_ needs oob_score=True.")
        score = scores["accuracy" if is_classifier(self) else "r2"]
        return math.nan if score is None else float(score)


class DecisionTreeClassifier(_Classifier):
    """One tree for classes."""

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        random_state: Any = None,
        class_weight: Any = None,
    ) -> None:
        self._store(locals())


class DecisionTreeRegressor(_Regressor):
    """One tree for a number."""

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        random_state: Any = None,
    ) -> None:
        self._store(locals())


class RandomForestClassifier(_Classifier, _Forest):
    """A forest for classes."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        random_state: Any = None,
        max_features: str | float | None = "sqrt",
        oob_score: bool = False,
        n_jobs: int | None = None,
        class_weight: Any = None,
    ) -> None:
        self._store(locals())


class RandomForestRegressor(_Regressor, _Forest):
    """A forest for a number."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        random_state: Any = None,
        max_features: str | float | None = 1.0,
        oob_score: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
