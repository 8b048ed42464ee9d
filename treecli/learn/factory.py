"""From resolved options to the learner that they describe."""

from dataclasses import fields
from typing import Any

from treecli.data.dataset import Dataset
from treecli.kernel.criteria import CRITERIA, criterion_named
from treecli.learn.best import BestLearner
from treecli.learn.booster import BoostParams
from treecli.learn.boosting import BoostLearner
from treecli.learn.cart import CartLearner
from treecli.learn.cluster import Cluster
from treecli.learn.cross_validator import CrossValidator, Sampling
from treecli.learn.forest import ForestLearner
from treecli.learn.grow import TreeParams
from treecli.learn.learner import Learner
from treecli.learn.losses import loss_for
from treecli.learn.monitor import Monitor
from treecli.learn.options import Options
from treecli.learn.presets import Asked
from treecli.learn.tuning import Grid

_BOOST_PARAMS = {field.name for field in fields(BoostParams)} - {"seed"}


def learner_for(
    options: Options, data: Dataset, monitor: Monitor, cluster: Cluster | None, sampling: Sampling
) -> Learner:
    common: dict[str, Any] = {
        "cv": CrossValidator(options.cv, options.seed, sampling),
        "balance_classes": options.class_weight == "balanced",
        "jobs": options.jobs,
        "monitor": monitor,
    }
    if options.model == "tree":
        return _tree(options, common)
    if options.model == "forest":
        return _forest(options, data, cluster, common)
    boost = _boost(options, data, cluster, common)
    if options.model == "boost":
        return boost
    if options.criterion not in CRITERIA:
        return BestLearner(tree=None, forest=None, boost=boost, **common)
    tree, forest = (options.as_candidate(model, data.rows, data.feature_count) for model in ("tree", "forest"))
    own = common | {"cv": CrossValidator(tree.cv, options.seed)}
    return BestLearner(tree=_tree(tree, own), forest=_forest(forest, data, cluster, own), boost=boost, **common)


def _tree_params(options: Options) -> TreeParams:
    return TreeParams(
        criterion=criterion_named(str(options.criterion)),
        max_depth=options.max_depth,
        min_samples_split=options.min_samples_split or 2,
        min_samples_leaf=options.min_samples_leaf or 1,
        min_weight_fraction_leaf=options.min_weight_fraction_leaf or 0.0,
        min_impurity_decrease=options.min_impurity_decrease or 0.0,
        max_leaf_nodes=options.max_leaf_nodes,
        max_features=int(options.max_features) if options.max_features else None,
        ccp_alpha=options.ccp_alpha or 0.0,
        # A tree with size limits is plain CART. One whose settings are ours may distrust many-valued columns.
        cardinality_penalty=bool(options.prune) or options.model == "forest",
    )


def _tree(options: Options, common: dict[str, Any]) -> CartLearner:
    return CartLearner(params=_tree_params(options), prune=bool(options.prune), **common)


def _forest(options: Options, data: Dataset, cluster: Cluster | None, common: dict[str, Any]) -> ForestLearner:
    params = _tree_params(options)
    return ForestLearner(
        params=params,
        n_trees=options.n_trees or 1,
        seed=[options.seed],
        grid=Grid.of(data.feature_count, params.max_features, options.min_samples_leaf),
        columns_per_tree=options.feature_sampling == "tree",
        hard_voting=options.voting == "hard",
        cluster=cluster,
        **common,
    )


def _boost(options: Options, data: Dataset, cluster: Cluster | None, common: dict[str, Any]) -> BoostLearner:
    params = {name: value for name, value in vars(options).items() if name in _BOOST_PARAMS and value is not None}
    asked = Asked(params, options.n_trees, options.min_weight_fraction_leaf or 0.0, options.seed)
    return BoostLearner(
        loss=loss_for(str(options.criterion), len(data.classes)), asked=asked, cluster=cluster, **common
    )
