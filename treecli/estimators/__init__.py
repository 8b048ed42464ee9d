"""treecli's learner behind scikit-learn's estimator interface, with scikit-learn's parameter names and defaults."""

from collections.abc import Callable
from typing import Any

from treecli.errors import missing_extra

try:
    from treecli.estimators.base import Classifier, Regressor
    from treecli.estimators.shapes import Forest, SingleTree
except ImportError as error:
    raise ImportError(missing_extra("sklearn", "treecli.estimators")) from error

__all__ = ["DecisionTreeClassifier", "DecisionTreeRegressor", "RandomForestClassifier", "RandomForestRegressor"]


class DecisionTreeClassifier(SingleTree, Classifier):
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


class DecisionTreeRegressor(SingleTree, Regressor):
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


class RandomForestClassifier(Forest, Classifier):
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
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        class_weight: Any = None,
    ) -> None:
        self._store(locals())


class RandomForestRegressor(Forest, Regressor):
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
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
