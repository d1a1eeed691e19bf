"""The estimators and the generated data on which the engines are timed."""

import numpy as np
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
