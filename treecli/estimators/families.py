"""The parameters and methods that scikit-learn gives its single trees, its forests and its boosters."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score

from treecli.common.arrays import Array, Floats, Ints
from treecli.common.messages import UsageError
from treecli.common.threads import thread_count
from treecli.common.type_checks import require
from treecli.estimators.base import Adapter
from treecli.io.options import ReadOptions
from treecli.learn.pipeline.assemble import FitOutcome
from treecli.learn.validation.sampling import Sampling
from treecli.model.trees.node_stats import NodeStats


@dataclass(kw_only=True, repr=False, eq=False)
class SingleTree(Adapter):
    splitter: str = "best"

    def _options(self, rows: int) -> dict[str, Any]:
        return super()._options(rows) | {"model": "tree", "splitter": self.splitter}

    def apply(self, X: Any) -> Ints:
        """The node id of each row's leaf."""
        return next(self._leaves(X))

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of rows by nodes, with 1 for each node that a row passes."""
        return _paths(self._trained.ensemble.stats(), self.apply(X))

    def get_depth(self) -> int:
        return self._trained.ensemble.trees[0].height

    def get_n_leaves(self) -> int:
        return self._trained.ensemble.trees.leaf_count


def _paths(stats: NodeStats, leaves: Ints) -> Any:
    ends = np.cumsum(stats.depths[leaves] + 1, dtype=np.int64)
    passed, places, nodes = np.empty(ends[-1:].sum(), np.intp), ends - 1, leaves
    while len(nodes):
        passed[places] = nodes
        places, nodes = places[nodes > 0] - 1, stats.parents[nodes[nodes > 0]]
    return sparse.csr_matrix((np.ones_like(passed), passed, np.r_[0, ends]), (len(leaves), len(stats.tree.nodes)))


@dataclass(kw_only=True, repr=False, eq=False)
class Forest(Adapter):
    n_estimators: int = field(default=100, kw_only=False)
    splitter: str = "best"
    max_features: str | float | None = 1.0
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: bool | Callable[..., float] = False
    n_jobs: int | None = None

    def apply(self, X: Any) -> Ints:
        """Rows by trees, of the node id of each row's leaf."""
        return np.stack(list(self._leaves(X)), axis=1)

    def decision_path(self, X: Any) -> tuple[Any, Ints]:
        """A sparse matrix of rows by all the trees' nodes, and the column at which each tree's start."""
        stats = self._trained.ensemble.stats
        paths = [_paths(stats(number), leaves) for number, leaves in enumerate(self._leaves(X), 1)]
        return sparse.hstack(paths).tocsr(), np.cumsum([0, *(path.shape[1] for path in paths)])

    @property
    def _jobs(self) -> int:
        require("n_jobs", self.n_jobs, int | None)
        jobs = int(self.n_jobs or 1)
        return jobs if jobs > 0 else max(thread_count(None) + 1 + jobs, 1)

    def _options(self, rows: int) -> dict[str, Any]:
        require("bootstrap", self.bootstrap, bool)
        if not callable(self.oob_score):
            require("oob_score", self.oob_score, bool)
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            raise UsageError("`oob_score` and `max_samples` need `bootstrap=True`.")
        return super()._options(rows) | {
            "n_trees": self.n_estimators,
            "max_features": self.max_features or "all",
            "splitter": self.splitter,
            "cv": 5 if self.oob_score else 0,
        }

    @property
    def _balances_each_sample(self) -> bool:
        return bool(self.bootstrap) and getattr(self, "class_weight", None) == "balanced_subsample"

    def _class_weights(self, truth: Array, indices: Ints, weights: Floats) -> Floats | float:
        """Unlike scikit-learn's trees, its forests balance the rows' weights, and not their number."""
        if self._balances_each_sample:
            return 1.0
        if self.class_weight not in ("balanced", "balanced_subsample"):
            return np.asarray(super()._class_weights(truth, indices, weights))
        totals = np.bincount(indices, weights)
        return np.take(np.divide(totals.mean(), totals, out=np.zeros(len(totals)), where=totals > 0), indices)

    def _sampling(self, weights: Floats) -> Sampling:
        if not self.bootstrap:
            return Sampling(bootstrap=False)
        draws, by_weight = self._draws(weights), not (weights == 1).all()
        return Sampling(draws=draws, by_weight=by_weight, balanced=self._balances_each_sample)

    def _draws(self, weights: Floats) -> int:
        wanted = len(weights) if self.max_samples is None else self.max_samples
        if not isinstance(wanted, Real) or not 0 < float(wanted) < 2**31:
            raise UsageError(f"`max_samples` takes a count, or a fraction of the total weight, not {wanted!r}.")
        if isinstance(wanted, Integral):
            return int(wanted)
        draws = max(int(float(wanted) * weights.sum()), 1)
        if draws < max(10, len(weights) ** (1 / 3)):
            warnings.warn(f"`max_samples={wanted}` of the total weight is only {draws} draws.", stacklevel=4)
        return draws

    def _after_fit(self, fitted: FitOutcome, frame: pd.DataFrame, targets: Array, weights: Floats) -> None:
        for name in ("oob_score_", "oob_decision_function_", "oob_prediction_"):
            self.__dict__.pop(name, None)
        if not fitted.held_out:
            return
        ensemble, is_drawn = fitted.model.ensemble, weights > 0
        outputs = np.empty((len(frame), ensemble.output_count))
        outputs[is_drawn] = fitted.held_out.outputs_of(slice(0, int(is_drawn.sum())))
        (never_drawn,) = self.model_._blocks(frame[~is_drawn], ReadOptions())
        outputs[~is_drawn] = ensemble.predict(never_drawn, self._jobs)
        if np.isnan(outputs).any():
            warnings.warn("Every tree drew some rows, whose out-of-bag output is 0. Use more trees.", stacklevel=3)
        if is_classifier(self):
            self.oob_decision_function_ = self._for_all_classes(np.nan_to_num(outputs))
            answers, usual = self.oob_decision_function_.argmax(axis=1), accuracy_score
        else:
            answers = self.oob_prediction_ = np.nan_to_num(outputs[:, 0])
            usual = r2_score
        self.oob_score_ = (self.oob_score if callable(self.oob_score) else usual)(targets, answers)


@dataclass(kw_only=True, repr=False, eq=False)
class Boosted(Adapter):
    learning_rate: float = 0.1
    n_estimators: int = 100
    subsample: float = 1.0
    max_depth: int | None = 3
    max_features: str | float | None = None

    @property
    def _criterion(self) -> Any:
        return self.loss

    def _options(self, rows: int) -> dict[str, Any]:
        require("n_estimators", self.n_estimators, int)
        require("learning_rate", self.learning_rate, float)
        return super()._options(rows) | {
            "n_trees": self.n_estimators,
            "learning_rate": self.learning_rate,
            "subsample": self.subsample,
            "max_features": self.max_features,
            "max_leaf_nodes": rows + 1 if self.max_leaf_nodes is None else self.max_leaf_nodes,
        }

    def _class_weights(self, truth: Array, indices: Ints, weights: Floats) -> float:
        return 1.0

    def apply(self, X: Any) -> Ints:
        """Rows by rounds, of the node id of each row's leaf. With classes, by a round's trees too."""
        leaves = np.stack(list(self._leaves(X)), axis=1)
        return leaves.reshape(len(leaves), -1, len(self._trained.ensemble.base)) if is_classifier(self) else leaves
