"""The checks and defaults of the options of learning. The command line and the Python API both use them."""

import math
from copy import copy
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real

from treecli.errors import UsageError
from treecli.kernel.criteria import CRITERIA, default_criterion
from treecli.model.settings import DEFAULT_FOLDS, DEFAULT_TREES, Settings
from treecli.options import spell
from treecli.words import either

MAX_TREES = 100_000
MAX_LOOKAHEAD_DEPTH = 5
LEAST_ROWS_TO_CHOOSE = 100  # with fewer, held-out loss is too noisy to choose a setting by
_LEAST_ROWS_IN_A_MEAN = 5  # a leaf of fewer would publish one person's figure

_CHOICES = {
    "model": ("tree", "forest", "boost", "best"),
    "task": ("classification", "regression"),
    "criterion": tuple(CRITERIA),
    "splitter": ("best", "random", "mixed"),
    "feature_sampling": ("split", "tree"),
    "voting": ("soft", "hard"),
    "class_weight": ("balanced",),
}
_LEAST_WHOLE = {
    "max_depth": 1,
    "min_samples_split": 2,
    "min_samples_leaf": 1,
    "max_leaf_nodes": 2,
    "n_trees": 1,
    "cv": 0,
    "seed": 0,
    "jobs": 1,
}
_SIZE_LIMITS = (
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "max_leaf_nodes",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
    "ccp_alpha",
)
_SCHEMES = ("group", "group_duplicates", "time")
# The models that an option is for. With none named it implies the first, and the earlier options have the first say.
_MODELS_FOR = {
    "learning_rate": ("boost",),
    "subsample": ("boost",),
    "l2": ("boost",),
    "feature_sampling": ("forest",),
    "voting": ("forest",),
    "n_trees": ("forest", "boost"),
    "max_features": ("forest", "boost"),
    "scheduler": ("forest", "boost", "best"),
    "splitter": ("forest", "tree"),
}


@dataclass(frozen=True, kw_only=True)
class Options(Settings):
    """The settings, checked, and where to run. `resolved` fills in all that does not have to be learned."""

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        self._check_values()
        self._imply("model", {name: models for name, models in _MODELS_FOR.items() if getattr(self, name) is not None})
        self._imply("model", {name: ("tree",) for name in ("prune", "lookahead") if getattr(self, name)})
        self._imply("task", {"criterion": (CRITERIA[self.criterion].task,)} if self.criterion else {})
        self._imply("task", {"class_weight": ("classification",)} if self.class_weight else {})
        self._check_criterion()
        self._check_search()
        if self.prune and not self.cv:
            raise UsageError(f"{spell('prune')} chooses by cross-validation, so it cannot go with {spell('cv', 0)}.")
        if self.time is not None and (self.group is not None or self.group_duplicates):
            group = spell("group_duplicates" if self.group is None else "group")
            raise UsageError(
                f"{group} and {spell('time')} cannot go together. Choose {spell('time')} if the model will predict "
                f"later rows, and {group} if it will predict people or things that it has not seen."
            )
        if self.shuffle and (
            other := next((name for name in _SCHEMES if getattr(self, name) not in (None, False)), None)
        ):
            raise UsageError(f"{spell('shuffle')} holds rows out at random, so it cannot go with {spell(other)}.")
        self._set("shuffle", bool(self.shuffle))
        self._set("group_duplicates", bool(self.group_duplicates))
        self._set("lookahead", bool(self.lookahead))
        self._set("date_parts", self.date_parts is None or bool(self.date_parts))

    @property
    def _boosts(self) -> bool:
        return self.model in ("boost", "best")

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _imply(self, name: str, implications: dict[str, tuple[str, ...]]) -> None:
        for cause, values in implications.items():
            if getattr(self, name) not in (None, *values):
                wanted = either([spell(name, value) for value in values])
                raise UsageError(f"{spell(cause)} is for {wanted}, but other options say {getattr(self, name)}.")
            self._set(name, getattr(self, name) or values[0])

    def _check_criterion(self) -> None:
        if self.criterion == "gini" and self.model == "boost":
            raise UsageError(f"A booster of classes lowers the log loss, so it takes no {spell('criterion', 'gini')}.")

    def _check_search(self) -> None:
        if self.splitter == "mixed" and self.model == "tree":
            raise UsageError(f"{spell('splitter', 'mixed')} is for {spell('model', 'forest')}.")
        if self.lookahead and not 0 < (self.max_depth or 0) <= MAX_LOOKAHEAD_DEPTH:
            raise UsageError(
                f"{spell('lookahead')} needs a {spell('max_depth')} of up to {MAX_LOOKAHEAD_DEPTH}, such as 3."
            )
        if self.lookahead and self.splitter == "random":
            raise UsageError(f"{spell('lookahead')} and {spell('splitter', 'random')} cannot go together.")

    def _check_values(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise UsageError(f"{spell(name)} takes {' or '.join(choices)}, not {getattr(self, name)!r}.")
        if self.jobs == -1:  # how joblib and scikit-learn say "all"
            self._set("jobs", None)
        for name, least in _LEAST_WHOLE.items():
            if (value := getattr(self, name)) is not None or name in ("cv", "seed"):
                if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
                    raise UsageError(f"{spell(name)} takes a whole number from {least} up, not {value!r}.")
                self._set(name, int(value))
        for name in ("min_weight_fraction_leaf", "min_impurity_decrease", "ccp_alpha", "test_size", "l2"):
            if (value := getattr(self, name)) is not None:
                if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
                    raise UsageError(f"{spell(name)} takes a number from 0 up, not {value!r}.")
                self._set(name, float(value))
        for name in ("learning_rate", "subsample"):
            if (value := getattr(self, name)) is not None:
                if not isinstance(value, Real) or not 0 < float(value) <= 1:
                    raise UsageError(f"{spell(name)} takes a number above 0 and up to 1, not {value!r}.")
                self._set(name, float(value))
        if self.test_size is not None and not 0 < self.test_size < 1:
            raise UsageError(f"{spell('test_size')} takes a fraction between 0 and 1, such as 0.25.")
        if self.cv == 1:
            raise UsageError(f"{spell('cv')} takes 2 or more folds, or 0 for no scores.")
        if (self.n_trees or 0) > MAX_TREES:
            raise UsageError(f"{spell('n_trees')} {self.n_trees:,} is over the limit of {MAX_TREES:,}.")
        if self.max_features is not None:
            self._set("max_features", _parse_max_features(self.max_features))

    def resolved(self, task: str, rows: int, features: int) -> "Options":
        """A setting stays None if it is to be chosen from the data."""
        if task == "regression" and self.voting == "hard":
            raise UsageError(
                f"{spell('voting', 'hard')} counts votes for classes, but this is a regression. See {spell('task')}."
            )
        criterion = self.criterion or default_criterion(task)
        if self._boosts:
            criterion = "entropy" if criterion == "gini" and self.model == "boost" else criterion
            columns = self.max_features and _column_count(self.max_features, features)
            return replace(self, task=task, criterion=criterion, max_features=columns)
        known = replace(self, task=task, criterion=criterion, min_samples_split=self.min_samples_split or 2)
        if self.model != "forest":
            limited = any(getattr(self, name) is not None for name in _SIZE_LIMITS)
            prune = not limited and self.cv > 0 and rows >= LEAST_ROWS_TO_CHOOSE if self.prune is None else self.prune
            # A given alpha takes another size of the tree that pruning chose from, so it must grow the same one.
            is_pruned = prune or (self.ccp_alpha and rows >= LEAST_ROWS_TO_CHOOSE)
            least = _LEAST_ROWS_IN_A_MEAN if is_pruned and task == "regression" else 1
            return replace(known, model="tree", prune=bool(prune), min_samples_leaf=self.min_samples_leaf or least)
        chooses = rows >= LEAST_ROWS_TO_CHOOSE and self.feature_sampling != "tree"
        max_features = self.max_features or (None if chooses else "sqrt")
        return replace(
            known,
            prune=False,
            n_trees=self.n_trees or DEFAULT_TREES,
            splitter=self.splitter
            or (None if chooses and not (self.max_features or self.min_samples_leaf) else "best"),
            feature_sampling=self.feature_sampling or "split",
            voting=self.voting or "soft",
            max_features=max_features and _column_count(max_features, features),
            min_samples_leaf=self.min_samples_leaf or (None if chooses else 1),
        )

    def as_candidate(self, model: str, rows: int, features: int) -> "Options":
        """From these resolved options, those of a tree or a forest to try among others."""
        own = replace(self, model=model, scheduler=None, cv=DEFAULT_FOLDS)
        if model == "forest":  # to tune it would cost more than to try it
            columns = max(math.isqrt(features), features // 3 if self.task == "classification" else features // 2)
            own = replace(
                own,
                max_features=columns,
                min_samples_leaf=self.min_samples_leaf or (3 if rows >= LEAST_ROWS_TO_CHOOSE else 1),
            )
        return own.resolved(str(self.task), rows, features)

    def with_folds(self, folds: int) -> "Options":
        """Two times make one fold, which a user cannot ask for."""
        fewer = copy(self)
        fewer._set("cv", folds)
        fewer._set("prune", bool(self.prune and folds))
        return fewer

    @property
    def leaves_scheme_open(self) -> bool:
        """Whether rows are to be scored, and no option says how to hold them out."""
        return bool(self.cv) and not self.shuffle and all(getattr(self, name) in (None, False) for name in _SCHEMES)

    def settings(self) -> Settings:
        """What the model records: nothing of where it ran."""
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})


def _parse_max_features(given: object) -> str | int | float:
    if given in ("sqrt", "log2", "all"):
        return str(given)
    text = str(given).strip()
    try:
        if text.isdecimal() and int(text) >= 1:
            return int(text)
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise UsageError(
        f"{spell('max_features')} takes sqrt, log2, all, a count from 1 up or a fraction up to 1.0, not {given!r}."
    )


def _column_count(max_features: str | int | float, features: int) -> int:
    if isinstance(max_features, str):
        count = {"sqrt": math.isqrt(features), "log2": features.bit_length() - 1, "all": features}[max_features]
    else:
        count = max_features if isinstance(max_features, int) else int(max_features * features + 1e-9)
    return min(max(count, 1), features)
