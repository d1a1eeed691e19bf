"""Compiling every kernel ahead of time, by running a small job of each kind."""

import warnings
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import LeaveOneOut
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from . import LWPRRegressor, SequentialFeatureClassifier, SequentialFeatureSelector
from ._jit import compiling


def precompile() -> None:
    """Fill the cache on disk, and say how long each part takes."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 26))
    y = (X[:, 0] + rng.normal(size=len(X)) > 0).astype(int)
    with compiling(at_once=True), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they would be about the made-up data
        for name, job, n_rows in _jobs():
            started = perf_counter()
            job.fit(X[:n_rows], y[:n_rows])
            if hasattr(job, "predict"):
                job.predict(X[:10])
            print(f"{perf_counter() - started:5.1f} s  {name}", flush=True)


def _jobs() -> Iterator[tuple[str, Any, int]]:
    def forward(model: Any, size: int = 2, **more: Any) -> Any:
        return SequentialFeatureSelector(model, n_features_to_select=size, **more)

    yield "ridge", forward(Ridge()), 200
    yield "ridge, backward", forward(Ridge(), 25, direction="backward"), 200
    yield "RidgeCV", forward(RidgeCV()), 200
    yield "linear regression and LDA", forward(LinearDiscriminantAnalysis()), 200
    yield "lasso", forward(Lasso(0.01)), 200
    yield "logistic regression and GLMs", forward(LogisticRegression()), 2000
    yield "LinearSVC and Newton solvers", forward(LinearSVC()), 200
    yield "GaussianNB", forward(GaussianNB()), 200
    yield "GaussianNB, leave-one-out", forward(GaussianNB(), cv=LeaveOneOut()), 30
    yield "naive Bayes on counts", forward(BernoulliNB()), 200
    yield "scores of ranks", forward(BernoulliNB(), scoring="roc_auc"), 200
    yield "neighbours", forward(KNeighborsClassifier(), 4), 200
    booster = HistGradientBoostingClassifier(max_iter=1)
    yield "screening", forward(booster, screen=2), 200
    yield "buying", SequentialFeatureClassifier(LogisticRegression(), budget=2), 100
    yield "LWPR", LWPRRegressor(max_iter=1), 20
