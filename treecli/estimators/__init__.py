"""treecli's learner behind scikit-learn's estimator interface, with scikit-learn's parameter names and defaults."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import missing_package

try:
    from treecli.estimators.base import Classifier, Regressor
    from treecli.estimators.families import Boosted, Forest, SingleTree
except ImportError as error:
    raise ImportError(missing_package("scikit-learn", "treecli.estimators")) from error

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]


@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeClassifier(SingleTree, Classifier):
    """One tree for classes."""

    criterion: str = "gini"
    class_weight: Any = None


@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeRegressor(SingleTree, Regressor):
    """One tree for a number."""

    criterion: str = "squared_error"


@dataclass(kw_only=True, repr=False, eq=False)
class RandomForestClassifier(Forest, Classifier):
    """A forest for classes."""

    criterion: str = "gini"
    max_features: str | float | None = "sqrt"
    class_weight: Any = None


@dataclass(kw_only=True, repr=False, eq=False)
class RandomForestRegressor(Forest, Regressor):
    """A forest for a number."""

    criterion: str = "squared_error"


@dataclass(kw_only=True, repr=False, eq=False)
class GradientBoostingClassifier(Boosted, Classifier):
    """A booster for classes."""

    loss: str = "log_loss"

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class; or with more, each one's score."""
        ensemble = self._trained.ensemble
        raw = ensemble.raw_predict(self._values(X))
        scores = np.full((len(raw), self.n_classes_), -np.inf)  # for a class whose rows all had weight 0
        scores[:, self._class_indices] = raw * [0, 1] if ensemble.link == "logistic" else raw
        return scores[:, 1] - scores[:, 0] if self.n_classes_ == 2 else scores


@dataclass(kw_only=True, repr=False, eq=False)
class GradientBoostingRegressor(Boosted, Regressor):
    """A booster for a number."""

    loss: str = "squared_error"
