"""Agreement with the authors' C library, version 1.2.6."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skfs.lwpr import LWPRRegressor

AS_THE_LIBRARY = {"add_threshold": 0.5, "scale": False, "shuffle": False}
BASE = {"init_D": 50, "init_alpha": 250, "w_gen": 0.2}
PRUNING = {"kernel": "bisquare", "w_gen": 0.5, "w_prune": 0.6, "meta": True}
# What that library gives after 20 passes: the number of fields, the normalised mean
# squared error on the grid, and the standard deviation at (-1, 0.75).
FIGURES = [
    (2, {"init_D": 25, "init_alpha": 50}, 23, 0.09394016, 0.1630742),
    (2, BASE | {"update_D": False}, 45, 0.06273498, 0.1418625),
    (2, BASE, 50, 0.02333767, 0.1323772),
    (2, BASE | {"diag_only": False, "meta": True}, 51, 0.01867512, 0.1303513),
    (2, BASE | PRUNING, 88, 0.03408034, 0.0755593),
    (10, BASE, 50, 0.04412649, 0.2119502),
    (10, BASE | {"diag_only": False}, 53, 0.02516908, 0.2345241),
]
FOLDER = Path(__file__).parents[3] / "shared" / "methods" / "lwpr_reference"
CASES = {}  # with all of the library's predictions, where they are at hand
if FOLDER.exists():
    CASES = json.loads((FOLDER / "results.json").read_text())["cases"]


def cross(X):
    a, b = np.square(X).T
    return np.max([np.exp(-10 * a), np.exp(-50 * b), 1.25 * np.exp(-5 * (a + b))], 0)


@pytest.mark.parametrize(("n_inputs", "settings", "n_fields", "error", "std"), FIGURES)
def test_figures_on_the_cross_function(n_inputs, settings, n_fields, error, std):
    rng = np.random.default_rng(2005)
    X = rng.uniform(-1, 1, (1000, 2)).round(5)
    y = (cross(X) + rng.normal(0, 0.1, len(X))).round(5)
    grid = np.mgrid[-1:1:41j, -1:1:41j].reshape(2, -1).T
    truth = cross(grid).round(5)
    if n_inputs > 2:
        rotation = np.linalg.qr(rng.normal(size=(n_inputs, n_inputs)))[0][:2]
        X, grid = (X @ rotation).round(5), (grid @ rotation).round(5)
    model = LWPRRegressor(**settings, **AS_THE_LIBRARY, max_iter=20).fit(X, y)
    assert model.n_fields_ == [n_fields]
    assert 1 - model.score(grid, truth) == pytest.approx(error, abs=1e-7)
    assert model.predict(grid[[35]], return_std=True)[1] == pytest.approx(std, abs=1e-6)


def read(name):
    return np.loadtxt(FOLDER / f"{name}.csv", delimiter=",", skiprows=1)


def configure(case, **more):
    settings = case["settings"] | {"kernel": case["settings"]["kernel"].lower()}
    return LWPRRegressor(**settings, **AS_THE_LIBRARY, **more)


@pytest.mark.parametrize("name", CASES)
def test_predictions_and_field_counts(name):
    case = CASES[name]
    train, test = read(f"{case['data']}_train"), read(f"{case['data']}_test")
    expected = read(f"pred_{name}")
    counts = {point["epochs"]: point["num_rfs"] for point in case["checkpoints"]}
    for epochs, columns in [(2, [1, 2]), (20, [3, 4])]:
        model = configure(case, max_iter=epochs).fit(train[:, :-1], train[:, -1])
        assert model.n_fields_ == [counts[epochs]]
        found = model.predict(test[expected[:, 0].astype(int), :-1], return_std=True)
        assert_allclose(found, expected[:, columns].T, rtol=0, atol=1e-6)
