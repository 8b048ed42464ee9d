"""The boosting libraries behind one interface. A frame's target is its last column, `target`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from learners import THREADS
from tables import with_categories

OutputsOf = Callable[[pd.DataFrame], Any]  # probabilities, or predictions


def fit_treecli(frame: pd.DataFrame, classifying: bool, rounds: int) -> OutputsOf:
    import treecli

    task = "classification" if classifying else "regression"
    model = treecli.fit(frame, "target", task=task, learning_rate=0.1, n_trees=rounds, cv=0, jobs=THREADS)
    return model.predict_proba if classifying else model.predict


def _lightgbm(classifying: bool, **settings: Any) -> Any:
    import lightgbm

    return (lightgbm.LGBMClassifier if classifying else lightgbm.LGBMRegressor)(verbose=-1, n_jobs=THREADS, **settings)


def _xgboost(classifying: bool, **settings: Any) -> Any:
    import xgboost

    kind = xgboost.XGBClassifier if classifying else xgboost.XGBRegressor
    return kind(enable_categorical=True, n_jobs=THREADS, **settings)


def _fit(make: Callable[..., Any], frame: pd.DataFrame, classifying: bool, rounds: int) -> OutputsOf:
    model = make(classifying, n_estimators=rounds, learning_rate=0.1, max_bin=255)
    model.fit(frame.iloc[:, :-1], frame["target"])
    return model.predict_proba if classifying else model.predict


# At a rate of 0.1, with 31 leaves and 255 bins.
BOOSTERS: dict[str, Callable[[pd.DataFrame, bool, int], OutputsOf]] = {
    "treecli": fit_treecli,
    "LightGBM": partial(_fit, _lightgbm),
    "XGBoost": partial(_fit, partial(_xgboost, grow_policy="lossguide", max_leaves=31, max_depth=0)),
}


def _guesses(make: Callable[[bool], Any], train: pd.DataFrame, rows: pd.DataFrame, classifying: bool) -> Any:
    columns, rows = with_categories(train.drop(columns="target"), rows)
    if not classifying:
        return make(False).fit(columns, train["target"]).predict(rows)
    labels, codes = np.unique(train["target"], return_inverse=True)
    return labels[make(True).fit(columns, codes).predict(rows)]


def catboost_guesses(train: pd.DataFrame, rows: pd.DataFrame, classifying: bool) -> Any:
    import catboost

    texts = [name for name in rows if not pd.api.types.is_numeric_dtype(rows[name])]
    kind, filled = catboost.CatBoostClassifier if classifying else catboost.CatBoostRegressor, dict.fromkeys(texts, "")
    model = kind(cat_features=texts, thread_count=THREADS, verbose=0, allow_writing_files=False)
    return model.fit(train.drop(columns="target").fillna(filled), train["target"]).predict(rows.fillna(filled)).ravel()


# With every setting left alone.
DEFAULTS = {
    "CatBoost": catboost_guesses,
    "LightGBM": partial(_guesses, _lightgbm),
    "XGBoost": partial(_guesses, _xgboost),
}
