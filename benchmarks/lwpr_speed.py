"""How fast LWPRRegressor learns, and how well its defaults do."""

import os
import subprocess
import sys
import tempfile

import numpy as np
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

from benchmarks._format import spread
from benchmarks._timing import timed
from skfs.lwpr import LWPRRegressor

TITLE = "LWPR"

C_DEFAULTS = {"init_D": 25, "init_alpha": 50, "add_threshold": 0.5, "scale": False}
CROSS_SETTINGS = C_DEFAULTS | {"init_D": 50, "init_alpha": 250, "w_gen": 0.2}

# Inputs, metric, its settings, and the C library's updates a second.
SPEED_CASES = [
    (2, "fixed", {"update_D": False, "init_alpha": 50}, 410_000),
    (2, "diagonal", {}, 360_000),
    (2, "full, meta learning", {"diag_only": False, "meta": True}, 460_000),
    (10, "diagonal", {}, 150_000),
    (10, "full", {"diag_only": False}, 110_000),
]

FIRST_FIT = """
import time
from skfs.lwpr import LWPRRegressor
start = time.process_time()
LWPRRegressor().fit([[0.0], [1.0]], [0.0, 1.0]).predict([[0.5]])
print(time.process_time() - start)
"""


def make_cross(n_samples, n_features, seed, embed=False):
    """Draw the cross function, with inputs added as noise or by a rotation."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_samples, 2 if embed else n_features))
    a, b = X[:, 0] ** 2, X[:, 1] ** 2
    y = np.max([np.exp(-10 * a), np.exp(-50 * b), 1.25 * np.exp(-5 * (a + b))], axis=0)
    y += rng.normal(0, 0.1, n_samples)
    if embed and n_features > 2:
        X = X @ np.linalg.qr(rng.normal(size=(n_features, 2)))[0].T
    return X, y


def speed_rows(seeds, passes, tries):
    LWPRRegressor().fit(*make_cross(10, 2, 0))  # compiles
    for n_features, metric, settings, c_rate in SPEED_CASES:
        model = LWPRRegressor(**CROSS_SETTINGS | settings)
        model.set_params(max_iter=passes, shuffle=False)
        rates, counts = [], []
        for seed in seeds:
            X, y = make_cross(1000, n_features, seed, embed=True)
            seconds = min(timed(model.fit, X, y)[1] for _ in range(tries))
            rates.append(passes * len(X) / seconds)
            counts.append(model.n_fields_[0])
        yield {
            "Inputs": n_features,
            "Metric": metric,
            "Fields": spread(counts, 0),
            "Thousand updates a second": spread(np.divide(rates, 1000), 0),
            "The C library, quoted": c_rate // 1000,
        }


def start_up_seconds():
    """Time a first fit in two new processes: one compiles, one reads the cache."""
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", FIRST_FIT]
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        return [
            float(subprocess.check_output(command, env=environment)) for _ in range(2)
        ]


def accuracy_rows(seeds, n_samples):
    problems = {
        "Cross, 2 inputs": lambda seed: make_cross(n_samples, 2, seed),
        "Cross and 8 irrelevant inputs": lambda seed: make_cross(n_samples, 10, seed),
        "Friedman 1, 10 inputs": lambda seed: make_friedman1(
            n_samples, noise=1, random_state=seed
        ),
        "Diabetes, 10 inputs, 442 rows": lambda _: load_diabetes(return_X_y=True),
    }
    models = {
        "LWPR": LWPRRegressor(random_state=0),
        "LWPR, the C library's defaults": LWPRRegressor(**C_DEFAULTS, random_state=0),
        "Linear regression": LinearRegression(),
        "Boosted trees": HistGradientBoostingRegressor(random_state=0),
    }
    for problem, make in problems.items():
        splits = [train_test_split(*make(seed), random_state=seed) for seed in seeds]
        row = {"Data": problem}
        for name, model in models.items():
            scores = [
                model.fit(X, y).score(X_test, y_test) for X, X_test, y, y_test in splits
            ]
            row[name] = spread(scores, 2)
        yield row


def run(report):
    seeds = range(100, 101 if report.quick else 105)
    passes, tries, n_samples = (2, 1, 200) if report.quick else (20, 5, 2000)
    report.text(f"""
        ### Speed

        `fit` makes {passes} passes over 1,000 noisy points of the cross function, on
        the plane or rotated into ten dimensions, with `init_D=50`, `init_alpha=250`,
        `w_gen=0.2` and no scaling; {len(seeds)} samples, each timed at its best of
        {tries}. The last column is not from this run. It is quoted from our own
        timing of the authors' C library (1.2.6), on another sample and a similar
        machine. Rates vary up to twofold with the machine's load.
    """)
    report.table(speed_rows(seeds, passes, tries))
    if not report.quick:
        compiling, loading = start_up_seconds()
        report.text(
            f"The first `fit` and `predict` take {compiling:.1f} s to compile, once; "
            f"a later process loads them in {loading:.1f} s."
        )
    report.text(f"""
        ### Defaults

        R² on a held-out quarter of the rows, over {len(seeds)} splits, with nothing
        tuned. Generated sets have {n_samples:,} rows. Other samples of these problems
        were among those used to choose LWPR's defaults.
    """)
    report.table(accuracy_rows(seeds, n_samples))
