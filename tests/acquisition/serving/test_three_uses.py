import pickle

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from skfs.acquisition import FetchError
from tests.acquisition.problems import assert_same, fading, play, quick

COLUMNS = {"pair": [3, 1], 0: 0, 2: 2, 4: 4, 5: 5}


@pytest.fixture(scope="module")
def rows():
    X, y = fading(400, n_columns=6)
    X[np.random.default_rng(0).random(X.shape) < 0.15] = np.nan
    return X, y


@pytest.fixture(scope="module", params=["refit", "augment", "fill"])
def model(request, rows):
    boosting = HistGradientBoostingClassifier(max_iter=8, learning_rate=0.4)
    return quick(
        boosting if request.param == "augment" else None,
        masking=request.param,
        feature_groups={"pair": [3, 1]},
        fixed_features=[5],
        mean_budget=2.5,
    ).fit(*rows)


def test_cells_that_were_not_requested_change_nothing(model, rows):
    X, _ = rows
    result = model.acquire(X)
    assert 0.3 < result.requested.mean() < 0.9
    for junk in [1e9, np.nan, np.inf, "junk"]:
        changed = X.astype(object if junk == "junk" else float)
        changed[~result.requested] = junk
        assert_same(model.acquire(changed), result)
        np.testing.assert_array_equal(model.predict(changed), result.prediction)


def test_a_row_does_not_depend_on_the_others(model, rows):
    X, _ = rows
    assert model.acquire(X[::-7]).order == model.acquire(X).order[::-7]


def test_lazy_use_fetches_what_batch_use_reads_and_only_once(model, rows):
    X, _ = rows
    fetched, calls = np.zeros(X.shape, dtype=int), []

    def fetch(feature, positions):
        calls.append(feature)
        fetched[np.ix_(positions, np.atleast_1d(COLUMNS[feature]))] += 1
        return X[positions][:, COLUMNS[feature]]

    result = model.acquire_lazily(fetch, len(X))
    assert_same(result, model.acquire(X))
    np.testing.assert_array_equal(fetched, result.requested)
    assert max(map(calls.count, calls)) <= 4  # one for each paid step


def test_live_use_agrees_with_batch_use(model, rows):
    X = rows[0][:25]
    result = model.acquire(X)
    for at, row in enumerate(X):
        known = {5: row[5]} if at % 2 else None
        episode = play(model, lambda name, row=row: row[COLUMNS[name]], known=known)
        assert episode.order == result.order[at]
        assert episode.cost == result.cost[at]
        assert episode.prediction == result.prediction[at]
        np.testing.assert_allclose(episode.proba, result.proba[at], atol=1e-9)


def test_skipping_is_free_and_the_same_as_a_missing_value(model):
    skipped, told = model.start({5: 0.3}), model.start({5: 0.3})
    while skipped.request is not None:
        assert told.request == skipped.request
        told.tell([None, np.nan] if told.request == "pair" else np.nan)
        skipped.skip()
    assert skipped.cost == told.cost == 0
    for late in skipped.skip, lambda: skipped.tell(1.0):
        with pytest.raises(ValueError, match="after the episode ended"):
            late()


def test_an_episode_survives_a_pickle_and_a_bad_answer(model):
    episode = model.start({5: 0.3})
    request = episode.request
    width = 2 if request == "pair" else 1
    for bad, message in [
        ([np.inf] * width, "infinity"),
        (["x"] * width, "numbers"),
        ([1, 2, 3], "shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            episode.tell(bad)
    assert (episode.request, episode.cost) == (request, 0)
    episode.tell([0.7] * width)
    twin = pickle.loads(pickle.dumps(episode))
    for each in episode, twin:
        while each.request is not None:
            each.tell({3: 0.5, 1: 0.6} if each.request == "pair" else 0.5)
    assert twin.order == episode.order
    np.testing.assert_array_equal(twin.proba, episode.proba)


def test_known_values_are_free_and_never_requested(model):
    episode = play(model, lambda name: 0.5, known={5: 0.3, 1: 0.6, 3: 0.5, 0: 0.8})
    assert set(episode.order) <= {2, 4}
    assert episode.cost == len(episode.order)
    with pytest.raises(ValueError, match="lack the columns"):
        model.start({1: 0.6})
    with pytest.raises(ValueError, match="unknown name 'pear'"):
        model.start({"pear": [1, 2]})


@pytest.mark.parametrize("fault", ["raises", "short"])
def test_failed_fetches_lose_nothing_that_was_paid_for(model, rows, fault):
    X, _ = rows
    fetched, calls = np.zeros(X.shape, dtype=int), []

    def flaky(feature, positions):
        calls.append(feature)
        if len(calls) % 2 == 0 and fault == "raises":
            raise TimeoutError("lab closed")
        if len(calls) % 2 == 0:
            return X[positions[1:]][:, COLUMNS[feature]]
        fetched[np.ix_(positions, np.atleast_1d(COLUMNS[feature]))] += 1
        return X[positions][:, COLUMNS[feature]]

    partial = result = None
    while result is None:
        try:
            result = model.acquire_lazily(flaky, len(X), resume=partial)
        except FetchError as error:
            assert error.feature == calls[-1]
            assert f"Fetching {calls[-1]!r}" in str(error)
            assert isinstance(error.__cause__, TimeoutError | ValueError)
            partial = pickle.loads(pickle.dumps(error)).partial
            np.testing.assert_array_equal(partial.requested, fetched)
    assert_same(result, model.acquire(X))
    assert fetched.max() == 1
    with pytest.raises(ValueError, match="for 400 rows"):
        model.acquire_lazily(flaky, 3, resume=partial)
    with pytest.raises(ValueError, match="another fit"):
        quick(max_iter=0).fit(*fading(400)).acquire_lazily(flaky, 400, resume=partial)


def test_a_missing_value_can_be_the_answer():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    X = rng.normal(size=(200, 2))
    X[y == 1, 1] = np.nan
    estimator = HistGradientBoostingClassifier(max_iter=10, learning_rate=0.5)
    result = quick(estimator, missing="value").fit(X, y).acquire(X)
    assert result.order == [[1]] * 200
    assert (result.cost == 1).all()
    assert (result.prediction == y).all()
