"""Agreement with the outputs of the authors' C library, where they are at hand."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skfs.lwpr import LWPRRegressor

FOLDER = Path(__file__).parents[3] / "shared" / "methods" / "lwpr_reference"
if not FOLDER.exists():
    pytest.skip("needs the C library's outputs", allow_module_level=True)
CASES = json.loads((FOLDER / "results.json").read_text())["cases"]


def read(name):
    return np.loadtxt(FOLDER / f"{name}.csv", delimiter=",", skiprows=1)


def configure(case, **more):
    settings = case["settings"] | {"kernel": case["settings"]["kernel"].lower()}
    return LWPRRegressor(
        **settings, add_threshold=0.5, scale=False, shuffle=False, **more
    )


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
