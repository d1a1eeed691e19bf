"""Races against scikit-learn's selector, for estimators that have to be refitted."""

import numpy as np
import pandas as pd
from sklearn import feature_selection
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks._format import spread
from benchmarks._timing import timed
from skfs import HoeffdingRaceSelector

TITLE = "Races for costly estimators"
ORDER = 30

SETS = ["ionosphere", "sonar", "satimage", "spambase", "chess"]
MOST_TRAINING_ROWS = 1000
SPLITS, SPLITS_OF_SMALL_SETS = 3, 10  # on 70 test rows, one row is 1.4 points
ESTIMATORS = {
    "Random forest": RandomForestClassifier(15, random_state=0),
    "Histogram boosting": HistGradientBoostingClassifier(
        max_iter=15, learning_rate=0.2, max_leaf_nodes=15, random_state=0
    ),
    "RBF SVM": SVC(),
}


def run(report):
    size, estimators = 5, ESTIMATORS
    if report.quick:
        X, y = load_wine(return_X_y=True, as_frame=True)
        sets, size, estimators = [("wine", X, y)], 1, {"RBF SVM": SVC()}
    else:
        sets = report.load_each(SETS)
    report.text(
        f"`HoeffdingRaceSelector` with its defaults, and scikit-learn's selector with "
        f"five folds, each select {size} features going forward. Each set is split "
        f"{SPLITS} times, or {SPLITS_OF_SMALL_SETS} if it is small. A split trains "
        "on two thirds of the rows, at most "
        f"{MOST_TRAINING_ROWS:,}, and scores the final model on the rest. The forest "
        "has 15 trees, and boosting 15 rounds of 15 leaves. Columns are standardised, "
        "and categories coded as integers. Times are CPU seconds on one thread; ± is "
        "the standard deviation over splits and, in a row of means, over the rows "
        "averaged."
    )
    runs = {
        (label, name): np.array([compare(model, X, y, size, seed) for seed in seeds(X)])
        for name, X, y in sets
        for label, model in estimators.items()
    }
    rows = []
    for label in estimators:
        own = {name: found for (one, name), found in runs.items() if one == label}
        rows += [summary(label, name, found) for name, found in own.items()]
        rows.append(summary(label, "**mean**", means(own)))
    rows.append(summary("**All**", "**mean**", means(runs)))
    report.table(rows)


def seeds(X):
    return range(SPLITS if len(X) > MOST_TRAINING_ROWS else SPLITS_OF_SMALL_SETS)


def means(runs):
    return np.array([found.mean(axis=0) for found in runs.values()])


def compare(model, X, y, size, seed):
    """Give scikit-learn's time and accuracy on one split, then the race's."""
    X = X.apply(lambda c: c if c.dtype.kind in "iuf" else pd.factorize(c)[0])
    n_train = min(2 * len(X) // 3, MOST_TRAINING_ROWS)
    X_train, X_test, y_train, y_test = train_test_split(
        X.to_numpy(float),
        pd.factorize(y)[0],
        train_size=n_train,
        stratify=y,
        random_state=seed,
    )
    scaler = StandardScaler().fit(X_train)
    X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)
    figures = []
    for selector in (
        feature_selection.SequentialFeatureSelector(model, n_features_to_select=size),
        HoeffdingRaceSelector(model, n_features_to_select=size, random_state=seed),
    ):
        _, seconds = timed(selector.fit, X_train, y_train)
        final = clone(model).fit(selector.transform(X_train), y_train)
        figures += [seconds, 100 * final.score(selector.transform(X_test), y_test)]
    return figures


def summary(label, name, figures):
    their_time, their_score, our_time, our_score = figures.T
    return {
        "Estimator": label,
        "Data": name,
        "scikit-learn, s": spread(their_time, digits=1),
        "Times sooner": spread(their_time / our_time, digits=1),
        "scikit-learn, %": spread(their_score, digits=1),
        "Race, %": spread(our_score, digits=1),
        "Difference": spread(our_score - their_score, digits=2),
    }
