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

from skfs.acquisition.masking import _refit
from tests.acquisition.problems import clinic, fading, quick

WORDS = (OneHotEncoder(), ["ward", "note"])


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
    model = quick(
        make_pipeline(steps, RidgeClassifier(solver="cholesky", fit_intercept=False)),
        max_iter=0,
        cv=2,
    )
    assert model.fit(X, y)._agent.answerer.model.shared is not None
    shared = [model.acquire(X, budget=budget, reward=np.inf) for budget in (1, 2, 4)]
    monkeypatch.setattr(_refit, "prepare", lambda *arguments: None)
    model.fit(X, y)
    for ours, budget in zip(shared, (1, 2, 4), strict=True):
        separate = model.acquire(X, budget=budget, reward=np.inf)
        assert ours.order == separate.order
        np.testing.assert_allclose(ours.proba, separate.proba, atol=1e-6)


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
    model = quick(make_pipeline(*steps), max_iter=0).fit(*fading(60, n_columns=3))
    assert model._agent.answerer.model.shared is None
