"""Hard budgets on Spambase, with a larger booster and several splits."""

import numpy as np
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks import _acquisition as common
from benchmarks._format import spread

TITLE = "Buying features: Spambase"

BUDGETS = (1, 2, 3, 5, 8, 10)


def run(report):
    if report.quick:
        data, n_splits, n_trees = load_wine(return_X_y=True), 1, 3
    else:
        data, n_splits, n_trees = report.load("spambase"), 5, 120
    common.warm_up()
    booster = HistGradientBoostingClassifier(max_iter=n_trees)
    trials = [
        common.Trial(booster, *common.split(*data, s), s) for s in range(n_splits)
    ]
    report.text(
        f"Accuracy in percent under hard budgets, with {n_trees} rounds of boosting. "
        f"Each of {n_splits} seeds holds out another quarter of the rows. A fit took "
        f"{spread([trial.seconds for trial in trials])} CPU seconds."
    )
    scores = np.array([[t.ours(budget=n)[1].mean() for t in trials] for n in BUDGETS])
    row = {f"Budget {n}": spread(s) for n, s in zip(BUDGETS, scores, strict=True)}
    report.table([row | {"Mean": spread(scores.mean(axis=0))}])
