"""The learners that the option `model` can name, and which one some options imply."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from treecli.common.option_checks import implied, one_of, sort_options
from treecli.learn.additive.config import AdditiveConfig
from treecli.learn.best.config import BestConfig
from treecli.learn.boosting.config import BoostConfig
from treecli.learn.config import LearnerConfig
from treecli.learn.forest.config import ForestConfig
from treecli.learn.tree.config import TreeConfig

LEARNERS: dict[str, type[LearnerConfig]] = {
    config.name: config for config in (TreeConfig, ForestConfig, BoostConfig, AdditiveConfig, BestConfig)
}
_DEFAULT = TreeConfig.name


def config_from(given: Mapping[str, Any]) -> LearnerConfig:
    """With no model named, an option that only some learners take implies the first of those, the default aside.

    Any learner takes a cluster, but one that is given with nothing else implies a forest.
    """
    model = None if given.get("model") is None else one_of(LEARNERS)("model", given["model"])
    takers = defaultdict(list)
    for name in sorted(LEARNERS, key=lambda name: name == _DEFAULT):
        for option in LEARNERS[name].option_names():
            if given.get(option) is not None and given[option] is not False:
                takers[option].append(name)
    causes = {option: names for option, names in takers.items() if len(names) < len(LEARNERS)}
    narrowest_first = dict(sorted(causes.items(), key=lambda cause: len(cause[1])))
    name = implied("model", model, narrowest_first) or (ForestConfig.name if given.get("scheduler") else _DEFAULT)
    config: LearnerConfig = sort_options(given, LEARNERS[name])[0]
    return config
