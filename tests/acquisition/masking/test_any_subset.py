"""Every cell that a row holds reaches its answer, whatever else it holds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector as of_type
from sklearn.compose import make_column_transformer as by_column
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skfs import SequentialFeatureRegressor
from skfs.acquisition.data import Inputs
from skfs.acquisition.masking import Augment, Refit, Setup, _masks
from skfs.acquisition.masking._imputer import fit_imputer
from tests.acquisition.problems import quick

SHARED = Path(__file__).parents[4] / "shared" / "data"


def votes(n_rows=240):
    """Give four columns of codes that all matter; the last is too dear to buy."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(3, size=(n_rows, 4)), columns=list("abcd"))
    return X, (X.sum(axis=1) + rng.random(n_rows) > 4.5).to_numpy()


def encoded(*steps):
    numbers = StandardScaler(), of_type(dtype_include="number")
    labels = OneHotEncoder(sparse_output=False), of_type(dtype_exclude="number")
    return make_pipeline(by_column(numbers, labels), *steps)


@pytest.mark.parametrize(
    ("estimator", "text", "masking"),
    [
        (LogisticRegression(), False, "refit"),
        (encoded(LogisticRegression()), True, "refit"),
        (encoded(PCA(), LogisticRegression()), True, "refit"),
        (make_pipeline(PCA(4), LogisticRegression()), False, "refit"),
        (DecisionTreeClassifier(), False, "refit"),
        (encoded(SVC()), True, "refit"),
        (KNeighborsClassifier(15), False, "refit"),
        (GaussianNB(), False, "refit"),
        (CategoricalNB(), False, "refit"),
        (HistGradientBoostingClassifier(max_iter=15), False, "augment"),
        (encoded(RandomForestClassifier(4)), True, "augment"),
        (MLPClassifier(8, max_iter=10, learning_rate_init=0.03), False, "augment"),
        (FrozenEstimator(LogisticRegression().fit(*votes())), False, "fill"),
    ],
)
def test_changing_any_held_cell_changes_the_answer(estimator, text, masking):
    X, y = votes()
    levels = dict.fromkeys(X.columns, (0, 1, 2))
    if text:
        levels |= dict.fromkeys("bd", ("low", "mid", "top"))
        X = X.assign(**{name: np.take(levels[name], X[name]) for name in "bd"})
    model = quick(estimator, costs=[1, 2, 4, 100], budget=0, max_iter=0, cv=2).fit(X, y)
    assert model.masking_ == masking
    for held in "d", "bd", "cd", "acd", "abcd":
        middling = {name: levels[name][1] for name in held}
        for name in held:
            low, _, high = ({**middling, name: value} for value in levels[name])
            rise = model.start(high).proba[1] - model.start(low).proba[1]
            assert rise > 0.1, (held, name)


def test_ridge_answers_for_any_subset_as_a_refit_on_it():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(500, 1)) + rng.normal(size=(500, 8))).round()
    y = X.mean(axis=1)
    model = SequentialFeatureRegressor(Ridge(), budget=0, max_iter=0, random_state=0)
    model.fit(X, y)
    for size in range(1, 8):
        held = rng.permutation(8)[:size]
        answers = [model.start({j: row[j] for j in held}).prediction for row in X[:4]]
        refit = Ridge().fit(X[:, held], y).predict(X[:4, held])
        np.testing.assert_allclose(answers, refit, atol=0.01)


@pytest.mark.parametrize("masking", [Refit, Augment])
def test_a_feature_beyond_the_shortlist_counts(masking, monkeypatch):
    monkeypatch.setattr(_masks, "MAX_FOR_SALE", 2)
    rng, forest = np.random.default_rng(0), RandomForestClassifier(5, random_state=0)
    data = quick(forest)._training_set(*votes(), None, None, {}, rng)
    inputs, masks = (
        Inputs(data.cells, np.empty((240, 0))),
        _masks.Masks(data, np.arange(2)),
    )
    setup = Setup(forest, "auto", False, None, None, False)
    answerer = masking(setup, data, inputs).fit(masks, rng).final
    states = masks.states(np.arange(240), np.tile([True, False, False, True], (240, 1)))
    proba, d = answerer.predict(inputs, states)[:, 1], data.cells.values[:, 3]
    assert proba[d == 2].mean() - proba[d == 0].mean() > 0.25
    assert not answerer.unread(states).any()


@pytest.mark.parametrize("n_columns", [6, 150])
def test_drawn_cells_centre_on_their_regression_and_keep_its_spread(n_columns):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(3000, 1)) + rng.normal(size=(3000, n_columns))
    imputer = fit_imputer(table, np.ones(3000), [], 400, rounds=False)
    held = np.broadcast_to(np.arange(n_columns) > 0, (20, n_columns))
    drawn = imputer.draw(table[:20], held, np.array([0]))
    np.testing.assert_array_equal(drawn[:, 0, 1:], table[:20, 1:])
    expected = table[:20, 1:].sum(axis=1) / n_columns
    assert np.abs(drawn[:, :, 0].mean(axis=1) - expected).mean() < 0.35
    assert drawn[:, :, 0].std(axis=1).mean() == pytest.approx(1.05, abs=0.2)


@pytest.mark.skipif(not SHARED.exists(), reason="needs the heart table")
def test_a_heart_policy_uses_a_test_that_a_clinician_adds():
    table = pd.read_csv(SHARED / "holte" / "heart.csv")
    X, ill = table.iloc[:, :-1], table["class"] != table["class"].mode()[0]
    prices = pd.read_csv(SHARED / "costs" / "heart-costs.csv")["cost"].to_numpy()
    stakes = {True: 1000, False: 400}
    model = quick(
        encoded(LogisticRegression()), costs=prices, error_costs=stakes, max_iter=0
    )
    model.set_params(cv=2).fit(X, ill)
    risks = []
    for vessels in 0, 3:
        episode = model.start(budget=np.inf, mean_budget=5)
        while episode.request is not None:
            episode.tell(X.iloc[0][episode.request])
        spent = episode.cost
        episode.tell(vessels, "ca")
        assert episode.cost - spent == pytest.approx(100.9)
        risks.append(episode.proba[1])
    assert risks[1] - risks[0] > 0.3
