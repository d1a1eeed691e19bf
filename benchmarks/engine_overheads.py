"""What skfs costs besides its warm running time: start-up, confirming, large tables."""

import os
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks._engine_cases import ESTIMATORS, generate
from benchmarks._format import spread
from benchmarks._scale_cases import CASES
from benchmarks._timing import timed
from skfs import SequentialFeatureSelector
from skfs.evaluation._confirmation import Confirmation

TITLE = "Start-up, memory and scale"

IMPORT = """
import time
start = time.process_time()
import sklearn.feature_selection
middle = time.process_time()
from skfs import SequentialFeatureSelector
print(middle - start, time.process_time() - middle)
"""
ONE_CASE = """
import sys
from benchmarks._scale_cases import measure
print(*measure(sys.argv[1], quick=sys.argv[2] == "True"))
"""
ENGINES = ["Ridge", "Gaussian NB", "LDA", "Logistic regression", "Nearest neighbours"]


def run(report):
    runs = [in_new_process(IMPORT) for _ in range(1 if report.quick else 5)]
    theirs, ours = np.transpose(runs)
    report.text(
        f"Importing `sklearn.feature_selection` takes {spread(1000 * theirs, 0)} ms of "
        f"CPU time. Importing skfs's selector after it adds {spread(1000 * ours, 0)} "
        f"ms, or {spread(100 * ours / theirs, unit='%')}."
    )
    confirmation(report)
    memory(report)
    if sys.platform == "linux":  # where a process can read its own peak
        scale(report)


def confirmation(report):
    shape, size, repeats = ((60, 4), 1, 1) if report.quick else ((2000, 60), 10, 3)
    report.text(
        "### Confirming the engine\n\nThe share by which the real fits that confirm "
        f"an engine lengthen `fit`, in forward selection to {size} of {shape[1]} "
        f"generated columns on {shape[0]:,} rows. Means of {repeats} runs, in CPU time."
    )
    cases = {name: ESTIMATORS[name] for name in ENGINES}
    cases["Scaler, then ridge"] = make_pipeline(StandardScaler(), ESTIMATORS["Ridge"])
    rows = []
    for name, estimator in cases.items():
        selector = SequentialFeatureSelector(estimator, n_features_to_select=size)
        X, y = generate(estimator, *shape)
        selector.fit(X, y)  # loads the compiled code
        runs = [time_confirming(selector, X, y) for _ in range(repeats)]
        whole, confirming = np.mean(runs, axis=0)
        rows.append(
            {
                "Estimator": name,
                "Whole fit, ms": f"{1000 * whole:,.0f}",
                "Confirming, ms": f"{1000 * confirming:.1f}",
                "Adds": f"{confirming / (whole - confirming):.0%}",
            }
        )
    report.table(rows)


def time_confirming(selector, X, y):
    """Give the CPU seconds of a fit, and those of them spent on confirming."""
    spent = []

    def clocked(method):
        def call(*arguments):
            n_earlier, start = len(spent), time.process_time()
            method(*arguments)
            spent[n_earlier:] = [time.process_time() - start]  # one may call the other

        return call

    names = "on_sample", "on_subset"
    methods = {name: clocked(getattr(Confirmation, name)) for name in names}
    with patch.multiple(Confirmation, **methods):
        return timed(selector.fit, X, y)[1], sum(spent)


def scale(report):
    report.text(
        "### Tall, wide and cut short\n\nGenerated data: standard-normal columns, of "
        "which five make the target. Ridge regression, five folds and forward "
        "selection to 5, unless stated. Each case runs once, in a process of its own, "
        "after a small fit has loaded the compiled code. *Peak* is what X and `fit` "
        "together add to that process's resident memory. `max_time` is counted in CPU "
        "time here, so that other work on the machine does not show."
    )
    rows = []
    for name in list(CASES)[:1] if report.quick else CASES:
        seconds, peak, size, pickled, n_subsets = in_new_process(
            ONE_CASE, name, str(report.quick)
        )
        rows.append(
            {
                "Case": name,
                "CPU seconds": f"{seconds:.1f}",
                "Subsets scored": f"{n_subsets:,.0f}",
                "X, MB": f"{size / 1e6:,.1f}",
                "Peak, MB": f"{peak / 1e6:,.0f}",
                "Pickle, MB": f"{pickled / 1e6:.1f}",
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
