"""What panels and new prices cost a buying policy."""

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_classification

from benchmarks import _acquisition as common
from benchmarks._format import lead, spread
from skfs import SequentialFeatureClassifier

TITLE = "Buying features: rounds and new prices"

MEAN_COSTS = (3, 5, 8)
MEAN_BUDGETS = (0, 1, 2, 3, 4, 5, 6.5, 8, 10)


def run(report):
    report.require("lightgbm")
    from lightgbm import LGBMClassifier

    booster = LGBMClassifier(
        n_estimators=40, num_leaves=15, learning_rate=0.2, verbose=-1, n_jobs=1
    )
    buyer, n_splits = SequentialFeatureClassifier(booster, random_state=0), 5
    if report.quick:
        buyer.set_params(max_iter=0, masking="fill")
        data, n_splits = make_classification(80, 4, random_state=0), 2
    else:
        data = report.load("satimage")
    found = [_trial(buyer, *common.split(*data, seed)) for seed in range(n_splits)]
    one, two, unlimited, unchanged, repriced, refitted = np.transpose(found)
    report.text(
        f"""
        Satimage with 40 rounds of LightGBM, and every feature at a price of 1. An
        accuracy is the mean of the test curve at the mean costs {MEAN_COSTS}, read by
        linear interpolation. Each of {n_splits} splits holds out a quarter of the rows.
        {common.LEADS} It is over the splits.
        """
    )
    gap = (unlimited - one).mean()
    rounds = {"One round": one, "Two": two, "Unlimited": unlimited}
    share = f"{(two - one).mean() / gap:.0%}" if gap > 0 else "no gap"
    cells = {"Two over one": lead(two - one), "Gap recovered": share}
    report.table([{name: spread(scores) for name, scores in rounds.items()} | cells])
    report.text(
        "Next, the price of the feature that is bought most rises to 10. *Unchanged* "
        "is the old policy, charged at the new prices."
    )
    prices = {"Unchanged": unchanged, "`with_costs`": repriced, "Refit": refitted}
    cells = {"Lead on the refit": lead(repriced - refitted)}
    report.table([{name: spread(scores) for name, scores in prices.items()} | cells])


def _trial(model, X, y, X_test, y_test):
    def accuracy(model, prices):
        points = []
        for mean_budget in MEAN_BUDGETS:
            result = model.acquire(X_test, mean_budget=mean_budget)
            right = 100 * np.mean(result.prediction == y_test)
            points.append((result.mask.mean(axis=0) @ prices, right))
        return np.interp(MEAN_COSTS, *zip(*sorted(points), strict=True)).mean()

    prices, found = np.ones(X.shape[1]), []
    for max_rounds in (1, 2, None):
        model = clone(model).set_params(max_rounds=max_rounds).fit(X, y)
        found.append(accuracy(model, prices))
    prices[model.acquire(X, mean_budget=5).mask.sum(axis=0).argmax()] = 10
    refitted = clone(model).set_params(costs=prices).fit(X, y)
    models = model, model.with_costs(prices, X), refitted
    return found + [accuracy(each, prices) for each in models]
