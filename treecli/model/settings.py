"""The record of the options that shaped a model, which is `options` in its summary."""

from dataclasses import dataclass

DEFAULT_FOLDS = 5
DEFAULT_TREES = 200


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None means not given, or of no use to this kind of model."""

    model: str | None = None
    task: str | None = None
    criterion: str | None = None
    max_depth: int | None = None
    min_samples_split: int | None = None
    min_samples_leaf: int | None = None
    max_leaf_nodes: int | None = None
    min_weight_fraction_leaf: float | None = None
    min_impurity_decrease: float | None = None
    ccp_alpha: float | None = None
    prune: bool | None = None
    lookahead: bool = False
    n_trees: int | None = None
    max_features: str | int | float | None = None
    splitter: str | None = None
    feature_sampling: str | None = None
    voting: str | None = None
    learning_rate: float | None = None
    subsample: float | None = None
    l2: float | None = None
    pairs: int | None = None
    max_steps: int | None = None
    increasing: list[str] | None = None  # columns
    decreasing: list[str] | None = None
    monotonic_class: str | None = None  # whose probability those two are about, whatever is called positive later
    class_weight: str | None = None
    cv: int = DEFAULT_FOLDS
    test_size: float | None = None
    seed: int = 0
    weight: str | None = None  # the column, as are the next three and `time`
    exposure: str | None = None
    event: str | None = None
    group: str | None = None
    group_duplicates: bool = False
    shuffle: bool = False
    time: str | None = None
    date_parts: bool | None = None
