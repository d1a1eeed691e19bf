"""Selections on tall and wide tables, each to be measured in a fresh process."""

import pickle
import re
import time
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks._timing import timed
from skfs import BestFirstSelector, SequentialFeatureSelector


def sequential(estimator=None, size=5, **options):
    estimator = Ridge() if estimator is None else estimator
    return SequentialFeatureSelector(estimator, n_features_to_select=size, **options)


CASES = {
    "1,000,000 x 50": (sequential(), 1_000_000, 50),
    "The same behind a scaler": (
        sequential(make_pipeline(StandardScaler(), Ridge())),
        1_000_000,
        50,
    ),
    "200 x 20,000": (sequential(), 200, 20_000),
    "Backward from 500 columns to 10, on 2,000 rows": (
        sequential(size=10, direction="backward"),
        2000,
        500,
    ),
    "`BestFirstSelector`, 200 x 200": (BestFirstSelector(Ridge()), 200, 200),
    "`BestFirstSelector`, 200 x 2,000": (BestFirstSelector(Ridge()), 200, 2000),
    "`LeaveOneOut`, squared error, 40,000 x 20, `max_time=2`": (
        sequential(cv=LeaveOneOut(), scoring="neg_mean_squared_error", max_time=2),
        40_000,
        20,
    ),
    "Neighbours backward, 20,000 x 50, `max_time=1`": (
        sequential(KNeighborsRegressor(), direction="backward", max_time=1),
        20_000,
        50,
    ),
}


def generate(n_rows, n_columns):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, n_columns))
    return X, X[:, :5] @ np.arange(1.0, 6.0) + rng.standard_normal(n_rows)


def resident(field):
    """Give this process's bytes in memory: "VmRSS" now, or "VmHWM" at most."""
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.search(rf"{field}:\s*(\d+) kB", status)[1])


def measure(name, quick):
    """Give CPU seconds, the bytes of the peak, of X and of a pickle, and subsets."""
    selector, *shape = CASES[name]
    warnings.simplefilter("ignore")
    clone(selector).set_params(max_time=None).fit(*generate(100, 30))
    before = resident("VmRSS")
    X, y = generate(100, 8) if quick else generate(*shape)
    with patch("time.monotonic", time.process_time):
        seconds = timed(selector.fit, X, y)[1]
    peak, pickled = resident("VmHWM") - before, len(pickle.dumps(selector))
    return seconds, peak, X.nbytes, pickled, len(selector.cv_results_["cost"])
