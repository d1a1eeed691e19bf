"""Buying features on Spambase, under hard and mean budgets."""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks import _acquisition as common

TITLE = "Buying features: Spambase"
ORDER = 60


def run(report):
    report.require("lightgbm")
    if report.quick:
        (X, y), seeds, n_trees = load_breast_cancer(return_X_y=True), [0], 10
    else:
        (X, y), seeds, n_trees = report.load("spambase"), range(3), 120
    estimator = HistGradientBoostingClassifier(max_iter=n_trees)
    trials = [common.Trial(estimator, *common.split(X, y, s), s) for s in seeds]
    report.text(
        f"Test accuracy in percent, with {n_trees} boosted trees and unit costs. Each "
        f"of {len(trials)} seeds holds out another quarter of the rows. "
        f"{common.BASELINES} {common.describe(trials)}\n\n"
        "The target for the mean is 89.0. On the first split, the authors' code for "
        "GDFS (Covert et al., 2023) gave 88.1, or 88.8 on log-scaled inputs, in about "
        "90 seconds; this benchmark does not run it."
    )
    report.table(common.budget_table(trials, [1, 2, 3, 5, 8, 10]))
    report.text(common.CURVES)
    tradeoffs = np.geomspace(0.002, 0.25, 2 if report.quick else 9)
    report.table(
        common.curve_table(trials, [2, 3, 5], n_prefixes=20, tradeoffs=tradeoffs)
    )
    report.text("What setting `mean_budget` gives on the test rows:")
    report.table(common.mean_budget_table(trials, [2, 3, 5]))
