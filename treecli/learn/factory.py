"""From resolved options to the learner that they describe."""

from treecli.kernel.criteria import criterion_named
from treecli.learn.cart import CartLearner
from treecli.learn.cluster import Cluster
from treecli.learn.cross_validator import CrossValidator, Sampling
from treecli.learn.forest import ForestLearner
from treecli.learn.grow import TreeParams
from treecli.learn.learner import Learner
from treecli.learn.monitor import Monitor
from treecli.learn.options import Options
from treecli.learn.tuning import Grid


def learner_for(
    options: Options, feature_count: int, monitor: Monitor, cluster: Cluster | None, sampling: Sampling
) -> Learner:
    max_features = int(options.max_features) if options.max_features else None
    params = TreeParams(
        criterion=criterion_named(str(options.criterion)),
        max_depth=options.max_depth,
        min_samples_split=options.min_samples_split or 2,
        min_samples_leaf=options.min_samples_leaf or 1,
        min_weight_fraction_leaf=options.min_weight_fraction_leaf or 0.0,
        min_impurity_decrease=options.min_impurity_decrease or 0.0,
        max_leaf_nodes=options.max_leaf_nodes,
        max_features=max_features,
        ccp_alpha=options.ccp_alpha or 0.0,
        # A tree with size limits is plain CART. One whose settings are ours may distrust many-valued columns.
        cardinality_penalty=bool(options.prune) or options.model == "forest",
    )
    cv, balance = CrossValidator(options.cv, options.seed, sampling), options.class_weight == "balanced"
    if options.model == "tree":
        return CartLearner(
            params=params, prune=bool(options.prune), cv=cv, balance_classes=balance, jobs=options.jobs, monitor=monitor
        )
    return ForestLearner(
        params=params,
        n_trees=options.n_trees or 1,
        seed=[options.seed],
        grid=Grid.of(feature_count, max_features, options.min_samples_leaf),
        columns_per_tree=options.feature_sampling == "tree",
        hard_voting=options.voting == "hard",
        cluster=cluster,
        cv=cv,
        balance_classes=balance,
        jobs=options.jobs,
        monitor=monitor,
    )
