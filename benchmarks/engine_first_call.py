"""The first selection after installing, when nothing has been compiled."""

import tempfile

from benchmarks.engine_overheads import ENGINES, in_new_process

TITLE = "The first call"

FITS = """
import sys
import numpy as np
from sklearn import feature_selection
from sklearn.datasets import load_breast_cancer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from benchmarks._engine_cases import ESTIMATORS
from benchmarks._timing import timed
from skfs import SequentialFeatureSelector

X, y = load_breast_cancer(return_X_y=True)
model = make_pipeline(StandardScaler(), ESTIMATORS[sys.argv[1]])
size = {"n_features_to_select": int(sys.argv[2])}
if quick := sys.argv[2] == "1":
    X = X[:, :3]
cold, first = timed(SequentialFeatureSelector(model, **size).fit, X, y)
compiled = "numba" in sys.modules
theirs = feature_selection.SequentialFeatureSelector(model, **size)
rival = timed(theirs.fit, X, y)[1]
warm = SequentialFeatureSelector(model, engine="auto" if quick else "exact", **size)
second, later = (timed(warm.fit, X, y)[1] for _ in range(2))
scores = (one.cv_results_["mean_test_score"] for one in (cold, warm))
same = np.allclose(*scores, rtol=1e-9, atol=0)
same &= all((one.support_ == theirs.support_).all() for one in (cold, warm))
route = 2 if compiled else int(cold.engine_ == "refit")
print(first, route, rival, first if compiled else second, later, int(same))
"""
ROUTES = "plain Python", "refitting", "compiling"


def run(report):
    size = 1 if report.quick else 10
    report.text(
        f"Forward selection to {size} of the breast cancer table's columns, behind a "
        "scaler, in a new process with an empty cache. These are CPU seconds, timed "
        'once. *Compiling* is the call that compiled, asked for by `engine="exact"` if '
        "the first did not. *Same* compares both subsets with scikit-learn's, and all "
        "the scores of the first call with those of the last."
    )
    rows = []
    for name in ENGINES[:1] if report.quick else ENGINES:
        with tempfile.TemporaryDirectory() as cache:
            first, route, rival, compiling, later, same = in_new_process(
                FITS, name, str(size), NUMBA_CACHE_DIR=cache, SKFS_COMPILE=""
            )
        rows.append(
            {
                "Estimator": name,
                "First call": f"{first:.1f}",
                "Ends by": ROUTES[int(route)],
                "scikit-learn": f"{rival:.1f}",
                "Compiling": f"{compiling:.1f}",
                "Later": f"{later:.2f}",
                "Same": "yes" if same else "NO",
            }
        )
    report.table(rows)
