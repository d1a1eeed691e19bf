"""Buying thyroid tests at Turney's prices."""

import numpy as np
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks import _acquisition as common
from benchmarks._prices import TURNEY

TITLE = "Buying features: thyroid tests"


def run(report):
    common.warm_up()
    if report.quick:
        data = common.split(*load_wine(return_X_y=True), 0)
        seeds, n_trees, pricing = [0], 5, {"costs": np.arange(8, 21)}
    else:
        (X, y), (X_test, y_test) = map(report.load, ["thyroid-train", "thyroid-test"])
        X, X_test = (table.drop(columns="FTI") for table in (X, X_test))
        data = X, np.asarray(y), X_test, np.asarray(y_test)
        seeds, n_trees, pricing = range(3), 60, TURNEY["thyroid"]
    estimator = HistGradientBoostingClassifier(max_iter=n_trees, l2_regularization=1)
    trials = [common.Trial(estimator, *data, seed, pricing) for seed in seeds]
    report.text(
        f"Accuracy in percent on the set's own test rows, with {n_trees} rounds of "
        f"boosting and {len(trials)} seeds. Costs are Turney's, in Canadian dollars, "
        "with a shared blood draw: all tests come to 69.81. "
        f"{common.describe(trials)}"
    )
    report.table(common.mean_budget_table(trials, [25, 27]))
    report.text(f"{common.BASELINES} {common.CURVES}")
    report.table(common.curve_table(trials, [24, 27, 35], prefixes=range(1, 13)))
