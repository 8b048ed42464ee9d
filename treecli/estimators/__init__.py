"""treecli's learner behind scikit-learn's estimator interface, with scikit-learn's parameter names and defaults."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treecli.arrays import Floats
from treecli.errors import missing_extra

try:
    from treecli.estimators.base import Classifier, Regressor
    from treecli.estimators.shapes import Boosted, Forest, SingleTree
except ImportError as error:
    raise ImportError(missing_extra("sklearn", "treecli.estimators")) from error

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]


class DecisionTreeClassifier(SingleTree, Classifier):
    """One tree for classes."""

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        random_state: Any = None,
        class_weight: Any = None,
        monotonic_cst: Any = None,
    ) -> None:
        self._store(locals())


class DecisionTreeRegressor(SingleTree, Regressor):
    """One tree for a number."""

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        random_state: Any = None,
        monotonic_cst: Any = None,
    ) -> None:
        self._store(locals())


class RandomForestClassifier(Forest, Classifier):
    """A forest for classes."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        random_state: Any = None,
        max_features: str | float | None = "sqrt",
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        class_weight: Any = None,
        monotonic_cst: Any = None,
    ) -> None:
        self._store(locals())


class RandomForestRegressor(Forest, Regressor):
    """A forest for a number."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        random_state: Any = None,
        max_features: str | float | None = 1.0,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        monotonic_cst: Any = None,
    ) -> None:
        self._store(locals())


class GradientBoostingClassifier(Boosted, Classifier):
    """A booster for classes."""

    def __init__(
        self,
        *,
        loss: str = "log_loss",
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        subsample: float = 1.0,
        max_depth: int | None = 3,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        random_state: Any = None,
        max_features: str | float | None = None,
        monotonic_cst: Any = None,
    ) -> None:
        self._store(locals())

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class; or with more, each one's score."""
        ensemble = self._trained.ensemble
        raw = ensemble.raw_predict(self._values(X))
        scores = np.full((len(raw), self.n_classes_), -np.inf)  # for a class whose rows all had weight 0
        scores[:, self._indices] = raw * [0, 1] if ensemble.link == "logistic" else raw
        return scores[:, 1] - scores[:, 0] if self.n_classes_ == 2 else scores


class GradientBoostingRegressor(Boosted, Regressor):
    """A booster for a number."""

    def __init__(
        self,
        *,
        loss: str = "squared_error",
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        subsample: float = 1.0,
        max_depth: int | None = 3,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        random_state: Any = None,
        max_features: str | float | None = None,
        monotonic_cst: Any = None,
    ) -> None:
        self._store(locals())
