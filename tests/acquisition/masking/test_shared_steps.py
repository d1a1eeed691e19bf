"""Steps that all subsets share give what each subset's own would."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer as by_column
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    Normalizer,
    OneHotEncoder,
    PolynomialFeatures,
    SplineTransformer,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier

from skfs.acquisition.data import Inputs
from skfs.acquisition.masking import Masks, Refit, Setup, _refit
from tests.acquisition.problems import clinic, fading, quick

WORDS = (OneHotEncoder(), ["ward", "note"])


def refitted(estimator, X, y):
    """Fit a model for each prefix of the columns. Give the shared steps and outputs."""
    data = quick(estimator)._training_set(
        X, y, None, None, {}, np.random.default_rng(0)
    )
    inputs, prefixes = Inputs(data.cells, np.empty((len(y), 0))), np.tri(X.shape[1]) > 0
    refit = Refit(Setup(estimator, "auto", False, None, None, False), data, inputs)
    models = refit.on_rows(prefixes, data.usable)
    rows = np.flatnonzero(data.available.all(axis=1))
    states = Masks(data, np.arange(X.shape[1])).states(
        rows, prefixes[rows % X.shape[1]]
    )
    return models.shared, models.output(inputs, states)


@pytest.mark.parametrize(
    "steps",
    [
        by_column(WORDS, (StandardScaler(), ["age"]), sparse_threshold=1),
        by_column((SplineTransformer(3), ["age"]), ("passthrough", ["weight"]), WORDS),
    ],
)
def test_the_answers_are_those_of_separate_steps(steps, monkeypatch):
    X, y = clinic(150)
    X = X[["note", "age", "ward", "weight"]]
    estimator = make_pipeline(
        steps, RidgeClassifier(solver="cholesky", fit_intercept=False)
    )
    shared, outputs = refitted(estimator, X, y)
    monkeypatch.setattr(_refit, "prepare", lambda *arguments: None)
    separate, expected = refitted(estimator, X, y)
    assert shared is not None
    assert separate is None
    np.testing.assert_allclose(outputs, expected, atol=1e-6)


@pytest.mark.parametrize(
    "steps",
    [
        (PCA(), LogisticRegression()),
        (Normalizer(), LogisticRegression()),
        (StandardScaler(), PolynomialFeatures(), LogisticRegression()),
        (StandardScaler(), DecisionTreeClassifier(monotonic_cst=[1, 0, 0])),
    ],
)
def test_steps_that_mix_columns_and_settings_by_column_are_not_shared(steps):
    assert refitted(make_pipeline(*steps), *fading(60, n_columns=3))[0] is None
