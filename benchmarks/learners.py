"""Each library behind one interface, with the same settings where it has them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

THREADS = 2


@dataclass(frozen=True)
class Settings:
    """One row a leaf. With no `trees`, a single tree that tries every column."""

    classifying: bool = True
    trees: int | None = None
    columns: int | None = None
    depth: int | None = None
    criterion: str | None = None  # YDF always uses entropy for classes

    @property
    def keywords(self) -> dict[str, Any]:
        """Those that treecli and scikit-learn spell alike."""
        return {"max_depth": self.depth} | ({"criterion": self.criterion} if self.criterion else {})


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[pd.DataFrame], Any]
    save: Callable[[Path], Any] | None = None


Learner = Callable[[pd.DataFrame, Settings], Fitted]  # the frame's target is its last column, `target`


def fit_treecli(frame: pd.DataFrame, settings: Settings) -> Fitted:
    import treecli

    task = "classification" if settings.classifying else "regression"
    forest = {"n_trees": settings.trees, "max_features": settings.columns} if settings.trees else {}
    model = treecli.fit(
        frame, "target", task=task, cv=0, min_samples_leaf=1, jobs=THREADS, **forest, **settings.keywords
    )
    return Fitted(model.predict, model.save)


def _fit_estimator(forests: Any, frame: pd.DataFrame, settings: Settings) -> Fitted:
    from sklearn import tree

    kind = "Classifier" if settings.classifying else "Regressor"
    if settings.trees:
        forest = getattr(forests, f"RandomForest{kind}")
        model = forest(
            settings.trees, max_features=settings.columns, n_jobs=THREADS, random_state=0, **settings.keywords
        )
    else:
        model = getattr(tree, f"DecisionTree{kind}")(random_state=0, **settings.keywords)
    model.fit(_coded(frame.iloc[:, :-1]), frame["target"])
    return Fitted(lambda rows: model.predict(_coded(rows)), lambda path: joblib.dump(model, path))


def _coded(rows: pd.DataFrame) -> pd.DataFrame:
    """With any categories as whole numbers, which for scikit-learn is far quicker than one-hot."""
    return rows.assign(**{name: rows[name].cat.codes for name in rows.select_dtypes("category")})


def fit_sklearn(frame: pd.DataFrame, settings: Settings) -> Fitted:
    from sklearn import ensemble

    return _fit_estimator(ensemble, frame, settings)


def fit_onedal(frame: pd.DataFrame, settings: Settings) -> Fitted:
    """With its default of 256 bins a column, so its splits are not exact."""
    from sklearnex import ensemble

    return Fitted(_fit_estimator(ensemble, frame, settings).predict)


def fit_ydf(frame: pd.DataFrame, settings: Settings) -> Fitted:
    import ydf

    ydf.verbose(0)
    task = ydf.Task.CLASSIFICATION if settings.classifying else ydf.Task.REGRESSION
    learner = ydf.RandomForestLearner(
        "target",
        task=task,
        num_trees=settings.trees or 1,
        num_candidate_attributes=settings.columns or -1,
        bootstrap_training_dataset=bool(settings.trees),
        max_depth=settings.depth + 1 if settings.depth else -1,
        min_examples=1,
        compute_oob_performances=False,
        num_threads=THREADS,
    )
    model = learner.train(frame)
    if not settings.classifying:
        return Fitted(model.predict)
    labels = np.array(model.label_classes()).astype(int)

    def predict(rows: pd.DataFrame) -> Any:  # its own `predict_class` spends time on making text
        shares = model.predict(rows)
        return labels[shares.argmax(axis=1) if shares.ndim > 1 else (shares > 0.5).astype(int)]

    return Fitted(predict)


LEARNERS: dict[str, Learner] = {
    "treecli": fit_treecli,
    "scikit-learn": fit_sklearn,
    "oneDAL": fit_onedal,
    "YDF": fit_ydf,
}


def loss(guesses: Any, truth: Any, classifying: bool) -> float:
    """The error rate, or RMSE."""
    guesses, truth = np.asarray(guesses), np.asarray(truth)
    return float((guesses != truth).mean() if classifying else np.sqrt(((guesses - truth) ** 2).mean()))
