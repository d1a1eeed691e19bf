"""Labels are followed or refused, and never read as positions."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from skfs import FetchError, SequentialFeatureRegressor
from skfs.acquisition.data._stakes import _cost_table
from skfs.acquisition.serving import Run
from tests.acquisition.problems import assert_same, fading, quick

STAKES = {"well": [0, 300], "ill": [10, 0]}


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(STAKES),
        pl.DataFrame(STAKES),
        pd.DataFrame(STAKES, index=["well", "ill"]),
        pd.DataFrame([[0, 10], [300, 0]], index=["well", "ill"]),
        pd.DataFrame([[0, 300], [10, 0]]),
        pl.DataFrame(np.array([[0, 300], [10, 0]]), orient="row"),
    ],
)
def test_an_axis_of_stakes_without_labels_follows_the_other(table):
    found = _cost_table(table, np.array(["ill", "well"]))
    np.testing.assert_array_equal(found, [[0, 300], [10, 0]])


def test_stakes_for_numbered_classes():
    table, classes = {1: [0, 10], 0: [300, 0]}, np.array([0, 1])
    spelled = pl.DataFrame({str(label): costs for label, costs in table.items()})
    np.testing.assert_array_equal(_cost_table(spelled, classes), [[0, 10], [300, 0]])
    with pytest.raises(ValueError, match="own numbering"):
        _cost_table(pd.DataFrame(table), classes)


@pytest.fixture(scope="module", params=[list("abcd"), [3, 2, 1, 0], [1, 2, 3, 4]])
def fitted(request):
    X, y = fading(120, n_columns=4)
    X = pd.DataFrame(X, columns=request.param)
    model = quick(feature_groups={"pair": request.param[2:]}, max_iter=0, cv=2)
    return model.set_params(reward=np.inf).fit(X, y), X


def test_features_are_fetched_and_told_by_their_labels(fitted):
    model, X = fitted
    pair = list(X.columns[:1:-1])

    def fetch(name, rows):
        return X.iloc[rows][pair if name == "pair" else name]

    result = model.acquire(X)
    assert result.order[0][0] == X.columns[0]
    assert_same(model.acquire_lazily(fetch, len(X)), result)
    whole = model.start(X.iloc[0].to_dict())
    episode = model.start(X.iloc[0, :2].to_dict())
    episode.tell(X.iloc[0][pair], "pair")
    np.testing.assert_array_equal(episode.proba, whole.proba)


def test_values_whose_labels_contradict_their_positions_are_refused(fitted):
    model, X = fitted
    first, second = X.columns[:2]
    for fetch, message in [
        (lambda name, rows: X[name].loc[rows[::-1]], "another order"),
        (lambda name, rows: {name: X[name].loc[rows[::-1]]}, "another order"),
        (lambda name, rows: X[[second]].loc[rows], "another feature"),
        (lambda name, rows: X[second].loc[rows], "another feature"),
    ]:
        with pytest.raises(FetchError, match=message) as caught:
            model.acquire_lazily(fetch, len(X))
        assert caught.value.feature == first
        assert not caught.value.partial.cost.any()


def test_masked_cells_are_missing_and_cost_nothing(fitted):
    model, X = fitted
    gaps = np.arange(len(X)) % 3 == 0

    def fetch(name, rows):
        if name == "pair":
            return X.iloc[rows, 2:]
        return np.ma.array(X[name].to_numpy()[rows], mask=gaps[rows])

    holed = X.copy()
    holed.iloc[gaps, :2] = np.nan
    assert_same(model.acquire_lazily(fetch, len(X)), model.acquire(holed))
    episode = model.start()
    episode.tell(np.ma.masked)
    assert episode.cost == 0


@pytest.mark.parametrize("step", ["request", "hold"])
def test_an_interrupt_at_any_point_changes_no_purchase(fitted, step, monkeypatch):
    model, X = fitted
    real, whole = getattr(Run, step), model.acquire(X, mean_budget=2)

    def fetch(name, rows):
        return X.iloc[rows, 2:] if name == "pair" else X[name].iloc[rows]

    for count in range(1, 4):
        calls = iter(range(1, 1000))

        def interrupted(*arguments, calls=calls, count=count):
            if next(calls) == count:
                raise KeyboardInterrupt
            real(*arguments)

        monkeypatch.setattr(Run, step, interrupted)
        try:
            result = model.acquire_lazily(fetch, len(X), mean_budget=2)
        except KeyboardInterrupt as error:
            result = model.acquire_lazily(fetch, len(X), resume=error.partial)
        else:
            assert count > 1
        assert_same(result, whole)


def test_summary_has_an_entry_for_each_row(fitted):
    model, X = fitted
    result = model.acquire(X, budget=1)
    table = pd.DataFrame(result.summary())
    assert table.stop_reason.tolist() == ["budget"] * len(X)
    assert table.order.tolist() == [[X.columns[0]]] * len(X)
    assert table.n_bought.tolist() == table.cost.tolist() == [1] * len(X)
    np.testing.assert_array_equal(table.confidence, result.proba.max(axis=1))
    assert result.std is None


def test_categories_give_the_policy_that_strings_do():
    X, y = fading(150, n_columns=3)
    X = pd.DataFrame(np.array(list("zmba"))[np.digitize(X, [-0.5, 0.5, 1.5])])
    estimator = make_pipeline(OneHotEncoder(), LogisticRegression())
    results = [
        quick(estimator, max_iter=1, cv=2).fit(table, y).acquire(table)
        for table in (X, X.astype(pd.CategoricalDtype(list("mazbq"))))
    ]
    assert_same(*results)


@pytest.mark.parametrize(
    ("dtype", "kind"), [("boolean", "b"), (object, "b"), ("Int64", "i")]
)
def test_predictions_are_the_labels_given(dtype, kind):
    X, y = fading(40, n_columns=1)
    model = quick(max_iter=0).fit(X, pd.Series(y == 1).astype(dtype))
    assert model.predict(X).dtype.kind == kind


def test_an_id_for_a_class_is_refused():
    with pytest.raises(ValueError, match="looks like an id"):
        quick().fit(np.zeros((10_000, 1)), np.arange(10_000))


def test_copies_of_a_row_are_held_out_together():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(100, 3)), (4, 1)), np.tile(np.arange(100) % 2, 4)
    model = quick(DecisionTreeClassifier(), max_iter=0, reward=np.inf).fit(X, y)
    for train, test in model._training_set(X, y, None, None, {}, rng).folds:
        assert not np.isin(test % 100, train % 100).any()


def gappy(n_rows, seed=0):
    """Give rows whose first value is mostly withheld by those of class 1."""
    X, y = fading(n_rows, seed, n_columns=3)
    X[np.random.default_rng(seed + 9).random(n_rows) < 0.05 + 0.4 * y, 0] = np.nan
    return X, y


FROZEN = HistGradientBoostingClassifier(max_iter=20).fit(*gappy(1000, seed=1))


@pytest.mark.parametrize("estimator", [FrozenEstimator(FROZEN), LogisticRegression()])
def test_asking_in_vain_is_evidence(estimator):
    X, y = gappy(600)
    model = quick(estimator, max_iter=0, reward=np.inf).fit(X, y)
    episode = model.start()
    episode.skip(0)
    assert episode.proba[1] > 0.75
    X, y = gappy(600, seed=2)
    proba = model.predict_proba(X)[np.isnan(X[:, 0]), 1]
    assert 0.78 < proba.mean() < 0.97  # nine in ten of these rows are of class 1


def test_asking_in_vain_is_evidence_for_a_regressor():
    X, y = gappy(600)
    model = SequentialFeatureRegressor(Ridge(), max_iter=0, random_state=0)
    episode = model.fit(X, y).start()
    episode.skip(0)
    assert episode.prediction == pytest.approx(0.9, abs=0.12)
