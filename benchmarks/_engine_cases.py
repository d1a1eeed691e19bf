"""Estimators and data on which the engines are timed."""

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.datasets import make_classification, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

ESTIMATORS = {
    "Ridge": Ridge(),
    "Linear regression": LinearRegression(),
    "Gaussian NB": GaussianNB(),
    "LDA": LinearDiscriminantAnalysis(),
    "Logistic regression": LogisticRegression(),
    "Nearest neighbours": KNeighborsClassifier(),
}


def generate(estimator, n_rows, n_columns, redundant=False):
    """Make data in which a sixth of the columns matter.

    With ``redundant``, another sixth are linear combinations of those.
    """
    sixth = max(n_columns // 6, 2)
    shape = {"n_informative": sixth, "random_state": 0}
    if is_classifier(estimator):
        return make_classification(
            n_rows, n_columns, n_redundant=sixth * redundant, **shape
        )
    X, y = make_regression(n_rows, n_columns, noise=50, shuffle=False, **shape)
    rng = np.random.default_rng(0)
    if redundant:
        X[:, -sixth:] = X[:, :sixth] @ rng.uniform(-1, 1, (sixth, sixth))
    return X.take(rng.permutation(n_columns), axis=1), y


def as_numbers(X):
    """Turn text into dummy columns, less one a column, and fill gaps with medians."""
    X = pd.get_dummies(X, drop_first=True, dtype=float)
    return X.fillna(X.median()).to_numpy(float)


def l1_logistic(**settings):
    """Spell an L1 penalty as the installed scikit-learn does."""
    by_name = LogisticRegression().get_params().get("penalty") == "l2"
    l1 = {"penalty": "l1"} if by_name else {"l1_ratio": 1}
    return LogisticRegression(random_state=0, **l1, **settings)
