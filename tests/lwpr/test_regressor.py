import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.datasets import make_friedman1, make_regression
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfs.lwpr import LWPRRegressor

X, y = make_friedman1(300, n_features=5, noise=0.5, random_state=0)


def fit(X, y, **settings):
    return LWPRRegressor(random_state=0, **settings).fit(X, y)


@parametrize_with_checks([LWPRRegressor()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_defaults_beat_a_line_at_ten_inputs():
    X, y = make_friedman1(1500, noise=1, random_state=0)
    assert fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.8  # a line: 0.73


@pytest.mark.parametrize("n_features", [1, 10, 100])
def test_defaults_suit_any_number_of_inputs(n_features):
    X, y = make_regression(800, n_features, noise=1, random_state=0)
    assert fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.9


def test_units_do_not_matter():
    moved = X * [1e-9, 1, 1e3, 1e9, 1] + [0, -5, 0, 0, 1e3]
    mean, std = fit(X, y).predict(X, return_std=True)
    found = fit(moved, 1e6 * y - 7).predict(moved, return_std=True)
    assert_allclose(found, [1e6 * mean - 7, 1e6 * std], rtol=1e-6)


@pytest.mark.parametrize("diag_only", [True, False])
def test_batches_of_any_size_give_the_same_model(diag_only):
    settings = {"scale": False, "init_D": 10, "diag_only": diag_only, "w_prune": 0.8}
    whole = fit(X, y / 10, shuffle=False, max_iter=3, **settings)
    model = LWPRRegressor(**settings)
    for rows in np.split(np.tile(np.arange(300), 3), [1, 2, 50, 700]):
        model = pickle.loads(pickle.dumps(model.partial_fit(X[rows], y[rows] / 10)))
    assert_array_equal(model.predict(X, True), whole.predict(X, True))


def test_outputs_are_learned_apart():
    Y = np.column_stack([y, X[:, 0]])
    both = fit(X, Y)
    mean, std = both.predict(X, return_std=True)
    for output in range(2):
        alone = fit(X, Y[:, output])
        assert both.n_fields_[output] == alone.n_fields_[0]
        assert_allclose([mean[:, output], std[:, output]], alone.predict(X, True))
    assert fit(X, Y[:, :1]).predict(X).shape == (300, 1)


@pytest.mark.parametrize("diag_only", [True, False])
def test_degenerate_data_stay_finite_and_fit(diag_only):
    bits = (X[:, :2] > 0.5).astype(float)
    table = np.column_stack([bits, bits, np.full(300, 0.1)])
    settings = {"diag_only": diag_only, "meta": True, "final_lambda": 0.9}
    settings |= {"tau_lambda": 0.999, "max_iter": 100}
    for target in (bits.prod(axis=1), np.full(300, 3.0)):
        mean, std = fit(table, target, **settings).predict(table, return_std=True)
        assert_allclose(mean, target, atol=0.2)
        assert np.isfinite(std).all()
    assert fit([[1, 2]], [3]).predict([[1, 2], [9, 9]]).tolist() == [3, 3]


def test_init_D_may_be_a_number_a_diagonal_or_a_matrix():
    forms = [1, [1] * 5, np.eye(5, dtype=np.float32)]
    first, *others = [fit(X, y, init_D=form).predict(X) for form in forms]
    assert_array_equal(others, [first, first])


def test_frames_are_read_by_name():
    frame = pd.DataFrame(X, columns=list("abcde")).convert_dtypes()
    with config_context(transform_output="pandas"):
        model = fit(frame, pd.Series(y, dtype="Float64"))
    assert_allclose(model.predict(frame), fit(X, y).predict(X))
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("edcba")])


@pytest.mark.parametrize(
    "settings",
    [
        {"init_D": 0},
        {"init_D": "wide"},
        {"init_D": [1, 2]},
        {"init_D": np.nan},
        {"init_D": np.eye(5) + 0.1},
        {"init_D": np.ones((5, 5)) - np.eye(5), "diag_only": False},
        {"init_alpha": -1},
        {"kernel": "box"},
        {"w_gen": 1},
        {"w_prune": 0.05},
        {"init_lambda": 1.5},
        {"cutoff": -1},
        {"max_iter": 0},
        {"meta": "yes"},
    ],
)
def test_bad_parameters_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        fit(X, y, **settings)


def test_partial_fit_refuses_another_shape_of_model():
    model = LWPRRegressor().partial_fit(X, y)
    with pytest.raises(ValueError, match="y has 2 outputs, but the model has 1"):
        model.partial_fit(X, X[:, :2])
    with pytest.raises(ValueError, match="diag_only has changed"):
        model.set_params(diag_only=False).partial_fit(X, y)


def test_a_failed_fit_leaves_no_model():
    model = fit(X, y)
    with pytest.raises(ValueError, match="too large"):
        model.fit(np.hstack([X, X]), y * 1e200)
    with pytest.raises(NotFittedError):
        model.predict(np.hstack([X, X]))
