"""Forward selection beside two methods that are made for sparse linear models."""

import warnings

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LogisticRegression, Ridge, lars_path
from sklearn.metrics import get_scorer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import l1_min_c

from benchmarks._engine_cases import as_numbers, l1_logistic
from benchmarks._format import spread
from benchmarks._timing import timed
from skfs import SequentialFeatureSelector

TITLE = "A lasso path and abess"

REGRESSIONS = ["deliveries", "communities-crime", "ames"]
CLASSIFICATIONS = ["spambase", "sonar", "speech", "colon"]
PATH_STEPS = 1.2 ** np.arange(1, 60)  # of C, from the first that uses a column


def run(report):
    report.require("abess")
    size, n_splits = (2, 2) if report.quick else (10, 10)
    report.text(
        f"""
        Each method picks {size} columns from 70% of the rows, standardised. The same
        model, `Ridge()` or `LogisticRegression()`, is then fitted on those columns and
        scored on the other 30%, by R² or by ROC AUC. Figures are means and standard
        deviations over {n_splits} random splits. Times are CPU time on one thread, for
        picking alone. Text columns are made dummies and gaps filled with medians
        beforehand.

        - *skfs* is forward selection around it with five folds, by R² or log loss.
        - *Lasso path* stops at the first penalty that leaves {size} columns or more,
          and keeps the largest coefficients. It is `lars_path`, or for classes L1
          logistic regression by liblinear at growing C.
        - *abess* is its linear or logistic regression, with that support size.

        *Lead on skfs* is the mean difference in score on the same splits, with its
        standard error. The splits share rows, so that error is too small if anything.
        """
    )
    if report.quick:
        X, y = load_diabetes(return_X_y=True)
        X = pd.DataFrame(X)
        sets = [("diabetes", X, y), ("diabetes, above 140", X, y > 140)]
    else:
        sets = report.load_each(REGRESSIONS + CLASSIFICATIONS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of convergence, and of liblinear's retirement
        report.table(
            row
            for data, X, y in sets
            for row in compare(data, as_numbers(X), np.asarray(y), size, n_splits)
        )


def by_skfs(model, X, y, size):
    scoring = "neg_log_loss" if is_classifier(model) else "r2"
    ours = SequentialFeatureSelector(model, n_features_to_select=size, scoring=scoring)
    return ours.fit(X, y).get_support(indices=True)


def by_lasso(model, X, y, size):
    if is_classifier(model):
        fits = (
            l1_logistic(solver="liblinear", C=C).fit(X, y)
            for C in l1_min_c(X, y, loss="log") * PATH_STEPS
        )
        path = (fit.coef_[0] for fit in fits)
    else:
        path = lars_path(X, y - y.mean(), method="lasso", max_iter=2 * size)[2].T
    for coef in path:  # fewer columns may already separate the classes
        if np.count_nonzero(coef) >= size:
            break
    return np.argsort(-np.abs(coef))[:size]


def by_abess(model, X, y, size):
    from abess import linear

    kind = (
        linear.LogisticRegression if is_classifier(model) else linear.LinearRegression
    )
    return np.flatnonzero(kind(support_size=[size]).fit(X, y).coef_)


METHODS = {"skfs": by_skfs, "Lasso path": by_lasso, "abess": by_abess}


def compare(data, X, y, size, n_splits):
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) == 2:
        model, y, strata, score = LogisticRegression(), labels, labels, "roc_auc"
    else:
        model, y, strata, score = Ridge(), y.astype(float), None, "r2"
    scores, seconds = np.empty((2, len(METHODS), n_splits))
    for split in range(n_splits):
        X_train, X_test, y_train, y_test = train_test_split(
            X, y, test_size=0.3, stratify=strata, random_state=split
        )
        varied = np.ptp(X_train, axis=0) > 0  # abess refuses constant columns
        scaler = StandardScaler().fit(X_train[:, varied])
        X_train, X_test = (scaler.transform(X[:, varied]) for X in (X_train, X_test))
        for m, pick in enumerate(METHODS.values()):
            if not split:
                pick(model, X_train, y_train, size)  # imports and compiles
            kept, seconds[m, split] = timed(pick, model, X_train, y_train, size)
            fitted = clone(model).fit(X_train[:, kept], y_train)
            scores[m, split] = get_scorer(score)(fitted, X_test[:, kept], y_test)

    for m, method in enumerate(METHODS):
        leads = scores[m] - scores[0]
        error = leads.std(ddof=1) / np.sqrt(n_splits)
        yield {
            "Data": "" if m else f"{data}, {X.shape[0]:,} x {X.shape[1]:,}",
            "Method": method,
            "Time, ms": spread(1000 * seconds[m], 0),
            "Held-out score": spread(scores[m], 3),
            "Lead on skfs": f"{leads.mean():+.3f} ± {error:.3f}" if m else "",
        }
