"""What skfs costs besides its warm running time: importing, compiling and memory."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np

from benchmarks._engine_cases import ESTIMATORS, generate
from benchmarks._format import spread
from skfs import SequentialFeatureSelector

TITLE = "Start-up and memory"
ORDER = 12

IMPORT = """
import time
start = time.process_time()
import sklearn.feature_selection
middle = time.process_time()
from skfs import SequentialFeatureSelector
print(middle - start, time.process_time() - middle)
"""
TWO_FITS = """
import sys
from benchmarks._engine_cases import ESTIMATORS, generate
from benchmarks._timing import timed
from skfs import SequentialFeatureSelector
estimator = ESTIMATORS[sys.argv[1]]
X, y = generate(estimator, 2000, 60)
selector = SequentialFeatureSelector(estimator, n_features_to_select=10)
print(timed(selector.fit, X, y)[1], timed(selector.fit, X, y)[1])
"""
# Linear regression shares all its code with ridge.
ENGINES = [name for name in ESTIMATORS if name != "Linear regression"]


def run(report):
    runs = [in_new_process(IMPORT) for _ in range(1 if report.quick else 5)]
    theirs, ours = np.transpose(runs)
    report.text(
        f"Importing `sklearn.feature_selection` takes {spread(1000 * theirs, 0)} ms of "
        f"CPU time. Importing skfs's selector after it adds {spread(1000 * ours, 0)} "
        f"ms, or {spread(100 * ours / theirs, unit='%')}."
    )
    if not report.quick:
        first_calls(report)
    memory(report)


def first_calls(report):
    report.text(
        "### The first call\n\nAn exact engine is compiled the first time it is used "
        "after installation, which can take longer than scikit-learn's whole search. "
        "Each later process imports numba and loads the code from disk. These are CPU "
        "seconds for forward selection to 10 of 60 columns on 2,000 rows, timed once."
    )
    rows = []
    for name in ENGINES:
        with tempfile.TemporaryDirectory() as cache:
            compiling, _ = in_new_process(TWO_FITS, name, NUMBA_CACHE_DIR=cache)
            loading, warm = in_new_process(TWO_FITS, name, NUMBA_CACHE_DIR=cache)
        rows.append(
            {
                "Estimator": name,
                "First ever": f"{compiling:.1f}",
                "First in a process": f"{loading:.2f}",
                "Later": f"{warm:.3f}",
            }
        )
    report.table(rows)


def memory(report):
    n_rows, n_columns = (60, 4) if report.quick else (2000, 60)
    shapes = [(n_rows, n_columns), (10 * n_rows, n_columns), (n_rows, 10 * n_columns)]
    report.text(
        "### Peak memory\n\nThe most that `fit` holds at once, by `tracemalloc`, in "
        "forward selection to 3 columns with five folds: in MB, and as a multiple of X."
    )
    rows = []
    for name in ENGINES:
        estimator, row = ESTIMATORS[name], {"Estimator": name}
        selector = SequentialFeatureSelector(estimator, n_features_to_select=3)
        selector.fit(*generate(estimator, *shapes[0]))  # loads the compiled code
        for shape in shapes:
            X, y = generate(estimator, *shape)
            tracemalloc.start()
            selector.fit(X, y)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            row[f"{shape[0]:,} x {shape[1]}"] = (
                f"{peak / 1e6:.0f} ({peak / X.nbytes:.1f})"
            )
        rows.append(row)
    report.table(rows)


def in_new_process(code, *arguments, **environment):
    """Run ``code``, and give the numbers that it prints."""
    printed = subprocess.check_output(
        [sys.executable, "-c", code, *arguments],
        cwd=Path(__file__).parents[1],
        env=os.environ | environment,
        text=True,
    )
    return [float(word) for word in printed.split()]
