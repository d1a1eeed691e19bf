"""The release's stored scores are used, unless a subset now gets another estimator."""

import os
import subprocess
import sys

import pytest

from tests.released.programs import FIRST

PROGRAM = """
import numpy as np, pandas as pd, skfs
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline

X = pd.DataFrame(np.random.default_rng(0).integers(4, size=(60, 2)), columns=["a", "b"])
quick = {"n_estimators": 1, "min_child_samples": 2, "verbose": -1, "n_jobs": 1}
listing = make_column_transformer(("passthrough", ["b"]), remainder="passthrough")
ESTIMATORS = {
    "booster": LGBMRegressor(**quick),
    "constraints": LGBMRegressor(**quick, monotone_constraints=[0, 1]),
    "categories": HistGradientBoostingRegressor(max_iter=1, categorical_features=[0]),
    "columns": make_pipeline(listing, Lasso(0.1)),
    "selector": skfs.SequentialFeatureSelector(Lasso(0.1), cv=2, refit=True,
                                               n_features_to_select=1, engine="refit"),
    "misread": LGBMRegressor(**quick, categorical_feature=[0]),
}
FITS = {
    name: skfs.SequentialFeatureSelector(
        estimator, n_features_to_select=1, cv=2, engine="refit", memory=FOLDER
    ).fit(X, X["b"] * 2.0).n_fits_
    for name, estimator in ESTIMATORS.items()
}
"""


@pytest.mark.filterwarnings("ignore")
def test_only_what_is_narrowed_anew_is_scored_again(unpack, tmp_path):
    pytest.importorskip("lightgbm")
    unpack(FIRST, tmp_path)
    folder = str(tmp_path / "memory")
    subprocess.run(
        [sys.executable, "-W", "ignore", "-c", f"FOLDER = {folder!r}{PROGRAM}"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path), "NUMBA_DISABLE_JIT": "1"},
        check=True,
    )
    scope = {"FOLDER": folder}
    exec(PROGRAM, scope)
    assert {name for name, fits in scope["FITS"].items() if fits} == {"misread"}
