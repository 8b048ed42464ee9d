"""From resolved options to the learner that they describe."""

from dataclasses import fields, replace
from typing import Any

from treecli.data.dataset import Dataset
from treecli.kernel.criteria import criterion_named
from treecli.learn.best import BestLearner
from treecli.learn.booster import BoostParams
from treecli.learn.boosting import BoostLearner
from treecli.learn.cart import CartLearner
from treecli.learn.cluster import Cluster
from treecli.learn.cross_validator import CrossValidator, Sampling
from treecli.learn.forest import ForestLearner
from treecli.learn.learner import Learner
from treecli.learn.lookahead.learner import LookaheadLearner
from treecli.learn.losses import loss_for
from treecli.learn.monitor import Monitor
from treecli.learn.options import Options
from treecli.learn.presets import Asked
from treecli.learn.tree_params import TreeParams
from treecli.learn.tuning import Grid
from treecli.model.decision import Decision

_BOOST_PARAMS = {field.name for field in fields(BoostParams)} - {"seed"}


def learner_for(
    options: Options,
    data: Dataset,
    monitor: Monitor,
    cluster: Cluster | None,
    sampling: Sampling,
    monotonic_cst: tuple[int, ...],
    decision: Decision,
) -> Learner:
    loss = loss_for(str(options.criterion), len(data.classes))
    loss.check(data)
    common: dict[str, Any] = {
        "cv": CrossValidator(options.cv, options.seed, sampling),
        "balance_classes": options.class_weight == "balanced",
        "jobs": options.jobs,
        "monitor": monitor,
    }
    if options.model == "tree":
        return _tree(options, monotonic_cst, common)
    if options.model == "forest":
        return _forest(options, monotonic_cst, data, cluster, common)
    params = {name: value for name, value in vars(options).items() if name in _BOOST_PARAMS and value is not None}
    params["monotonic_cst"] = monotonic_cst
    asked = Asked(params, options.n_trees, options.min_weight_fraction_leaf or 0.0, options.seed)
    boost = BoostLearner(loss=loss, asked=asked, cluster=cluster, **common)
    if options.model == "boost":
        return boost
    tree, forest = (options.as_candidate(model, data.rows, data.feature_count) for model in ("tree", "forest"))
    own = common | {"cv": CrossValidator(tree.cv, options.seed)}
    return BestLearner(
        tree=_tree(tree, monotonic_cst, own),
        forest=_forest(forest, monotonic_cst, data, cluster, own),
        boost=boost,
        decision=decision,
        **common,
    )


def _tree_params(options: Options, monotonic_cst: tuple[int, ...]) -> TreeParams:
    is_forest = options.model == "forest"
    return TreeParams(
        criterion=criterion_named(str(options.criterion)),
        splitter=options.splitter or "best",
        max_depth=options.max_depth,
        min_samples_split=options.min_samples_split or 2,
        min_samples_leaf=options.min_samples_leaf or 1,
        min_weight_fraction_leaf=options.min_weight_fraction_leaf or 0.0,
        min_impurity_decrease=options.min_impurity_decrease or 0.0,
        max_leaf_nodes=options.max_leaf_nodes,
        max_features=int(options.max_features) if options.max_features else None,
        ccp_alpha=options.ccp_alpha or 0.0,
        monotonic_cst=monotonic_cst,
        # One tree is grown whether its alpha is chosen or given. Any other with size limits is plain CART.
        cardinality_penalty=is_forest or bool(options.prune or options.ccp_alpha),
        fair_ties=is_forest,
    )


def _tree(options: Options, monotonic_cst: tuple[int, ...], common: dict[str, Any]) -> CartLearner:
    kind = LookaheadLearner if options.lookahead else CartLearner
    return kind(params=_tree_params(options, monotonic_cst), prune=bool(options.prune), seed=options.seed, **common)


def _forest(
    options: Options, monotonic_cst: tuple[int, ...], data: Dataset, cluster: Cluster | None, common: dict[str, Any]
) -> ForestLearner:
    params = _tree_params(options, monotonic_cst)
    return ForestLearner(
        params=replace(params, splitter=options.splitter or "mixed"),
        n_trees=options.n_trees or 1,
        seed=[options.seed],
        grid=Grid.of(data.feature_count, params.max_features, options.min_samples_leaf, options.splitter),
        columns_per_tree=options.feature_sampling == "tree",
        hard_voting=options.voting == "hard",
        cluster=cluster,
        **common,
    )
