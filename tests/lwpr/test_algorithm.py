"""Each part of the algorithm, on data whose right answer is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skfs.lwpr import LWPRRegressor
from skfs.lwpr._fields import METRIC, Fields

RNG = np.random.RandomState(0)
SQUARE = RNG.uniform(-1, 1, (1000, 2))
NOISE = RNG.normal(0, 0.1, 1000)
UNSEEN = RNG.uniform(-1, 1, (500, 2))


def fit(X, y, **settings):
    return LWPRRegressor(random_state=0, **settings).fit(X, y)


def fields_of(model):
    return Fields(*model._fields[0])


def ridge(X):
    return np.exp(-20 * X[:, 0] ** 2)


def ridge_error(**settings):
    model = fit(SQUARE, ridge(SQUARE) + NOISE, **settings)
    return 1 - model.score(UNSEEN, ridge(UNSEEN))


def test_one_field_in_one_input_is_weighted_least_squares():
    x = np.append(0, SQUARE[:, 0])
    y = np.append(0, np.exp(SQUARE[:, 0]))
    model = fit(
        x[:, None], y, init_D=4, update_D=False, scale=False, shuffle=False, max_iter=50
    )
    assert model.n_fields_ == [1]
    line = np.polyfit(x, y, 1, w=np.sqrt(np.exp(-2 * x**2)))
    assert_allclose(model.predict([[-1], [1]]), np.polyval(line, [-1, 1]), atol=5e-3)


@pytest.mark.parametrize(
    ("kernel", "radius"),
    [("gaussian", np.sqrt(-2 * np.log(0.25))), ("bisquare", np.sqrt(2))],
)
def test_a_field_is_founded_where_activation_falls_to_w_gen(kernel, radius):
    for factor, n_fields in [(0.999, 1), (1.001, 2)]:
        X = [[0], [factor * radius]]
        model = fit(X, [0, 0], kernel=kernel, w_gen=0.25, init_D=1, scale=False)
        assert model.n_fields_ == [n_fields]


def test_overlapping_fields_are_pruned():
    settings = {"init_D": 1, "w_gen": 0.3, "scale": False}
    for w_prune, n_fields in [(0.7, 2), (0.5, 1)]:
        model = LWPRRegressor(w_prune=w_prune, **settings)
        # The last row activates both fields at exp(-1 / 2) = 0.61.
        model.partial_fit([[-1], [1], [0]], [0, 0, 0])
        assert model.n_fields_ == [n_fields]


def test_fields_narrow_across_a_ridge_and_not_along_it():
    fields = fields_of(fit(SQUARE, ridge(SQUARE) + NOISE))
    across, along = fields.metrics[:, METRIC, 0].mean(axis=0)
    assert across > 2 * along
    assert ridge_error() < ridge_error(update_D=False) / 4


def test_a_full_metric_follows_a_slanted_ridge():
    slanted = SQUARE @ [[0.7], [0.7]]
    model = fit(SQUARE, ridge(slanted) + NOISE, diag_only=False)
    metrics = fields_of(model).metrics[:, METRIC]
    assert np.linalg.eigvalsh(metrics).min() > 0
    narrowest = np.linalg.eigh(metrics.mean(axis=0))[1][:, -1]
    assert abs(narrowest.sum()) / np.sqrt(2) > 0.95


def test_meta_learning_speeds_up_a_slow_rate():
    slow = {"init_alpha": 1, "meta_rate": 1e5}
    assert ridge_error(meta=True, **slow) < ridge_error(**slow) / 2


def test_the_penalty_keeps_fields_wide():
    sizes = [
        fields_of(fit(SQUARE, ridge(SQUARE), penalty=penalty)).metrics[:, METRIC].mean()
        for penalty in (1e-6, 1e-3)
    ]
    assert sizes[1] < sizes[0] / 2


def test_projections_are_added_while_they_help():
    rng = np.random.RandomState(0)
    X = rng.normal(size=(1000, 5)) * [1, 0.5, 0.25, 0.12, 0.06]
    y = X @ [1, 2, 4, 8, 16] + NOISE
    settings = {"init_D": 0.01, "update_D": False, "scale": False}
    settings |= {"init_lambda": 0.998, "final_lambda": 0.998}
    stalled, grown = fit(X, y, add_threshold=0, **settings), fit(X, y, **settings)
    assert fields_of(stalled).scalars["n_projections"] == [2]
    assert fields_of(grown).scalars["n_projections"] == [5]
    assert stalled.score(X, y) < 0.7 < 0.98 < grown.score(X, y)


def test_forgetting_follows_a_target_that_changes():
    y = SQUARE[:, 0]
    scores = []
    for factor in (1, 0.98):
        model = fit(SQUARE, y, init_lambda=factor, final_lambda=factor, max_iter=5)
        for _ in range(5):
            model.partial_fit(SQUARE, -y)
        scores.append(model.score(UNSEEN, -UNSEEN[:, 0]))
    assert scores[0] < 0.2 and scores[1] > 0.95


def test_std_of_one_wide_field_is_the_noise():
    model = fit(SQUARE, SQUARE[:, 0] + NOISE, init_D=1e-4, update_D=False)
    assert_allclose(model.predict(UNSEEN, return_std=True)[1], 0.1, rtol=0.1)


def test_std_follows_the_noise_and_is_huge_out_of_reach():
    x = SQUARE[:, :1]
    y = 5 + x[:, 0] + NOISE * np.where(x[:, 0] > 0, 4, 1)
    model = fit(x, y, update_D=False)
    mean, std = model.predict([[-0.7], [0.7], [100]], return_std=True)
    assert std[1] > 1.5 * std[0]
    assert mean[2] == pytest.approx(y.mean())
    assert std[2] > 1e15
