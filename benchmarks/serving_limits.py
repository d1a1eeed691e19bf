"""What panels and new prices cost a buying policy."""

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split

from benchmarks._timing import timed
from skfs import SequentialFeatureClassifier

TITLE = "Buying features: rounds and new prices"

TABLES = ("spambase", "splice", "satimage")
ROUNDS = (1, 2, 3, None)
MEAN_COSTS = (3, 5, 8)
MEAN_BUDGETS = (1, 2, 3, 4, 5, 6.5, 8, 10)


def run(report):
    boosting = HistGradientBoostingClassifier(max_iter=3 if report.quick else 100)
    buyer = SequentialFeatureClassifier(boosting, random_state=0)
    if report.quick:
        buyer.set_params(max_iter=0, masking="fill")
        tables = [("generated", *make_classification(80, 4, random_state=0))]
    else:
        tables = report.load_each(TABLES)
    rounds, prices = [], []
    for name, X, y in tables:
        found = _trial(buyer, *_split(X, y))
        rounds.append({"Table": name, **_rounds_row(found)})
        prices.append({"Table": name, **_prices_row(found)})
    report.text(
        f"""Boosted trees, with every feature at a price of 1. An accuracy is the mean
        of the test curve at the mean costs {MEAN_COSTS}, read by linear interpolation.
        There is one split, with a quarter of the rows held out, so differences under a
        point may be noise. The planning networks' constants were tuned on these tables;
        those of the panels were not.

        **Rounds.** The last column is the share of the gap between one round and
        unlimited rounds that two rounds recover."""
    )
    report.table(rounds)
    report.text(
        """**New prices.** The price of the feature that is bought most rises to 10.
        *Unchanged* is the old policy, charged at the new prices. The times are of
        `with_costs` without and with the training rows, and of `predict` on those."""
    )
    report.table(prices)


def _split(X, y):
    if hasattr(X, "iloc"):
        X = X.astype({c: "category" for c in X if X[c].dtype.kind not in "biuf"})
    return train_test_split(X, np.asarray(y), stratify=y, random_state=0)


def _trial(model, X, X_test, y, y_test):
    def accuracy(model, prices):
        points = []
        for mean_budget in (0, *MEAN_BUDGETS):
            result = model.acquire(X_test, mean_budget=mean_budget)
            right = 100 * np.mean(result.prediction == y_test)
            points.append((result.mask.mean(axis=0) @ prices, right))
        return np.interp(MEAN_COSTS, *zip(*sorted(points), strict=True)).mean()

    prices, found = np.ones(X.shape[1]), {}
    for max_rounds in ROUNDS:
        model = clone(model).set_params(max_rounds=max_rounds).fit(X, y)
        found[max_rounds] = accuracy(model, prices)
    prices[model.acquire(X, mean_budget=5).mask.sum(axis=0).argmax()] = 10
    found["no rows"] = timed(model.with_costs, prices)[1]
    repriced, found["rows"] = timed(model.with_costs, prices, X)
    found["predict"] = timed(model.predict, X)[1]
    refitted, found["fit"] = timed(clone(model).set_params(costs=prices).fit, X, y)
    models = {"Unchanged": model, "`with_costs`": repriced, "Refit": refitted}
    return found | {name: accuracy(each, prices) for name, each in models.items()}


def _rounds_row(found):
    one, two, unlimited = (found[count] for count in (1, 2, None))
    share = f"{(two - one) / (unlimited - one):.0%}" if unlimited > one else "no gap"
    row = {str(count or "Unlimited"): f"{found[count]:.1f}" for count in ROUNDS}
    return row | {"Recovered": share}


def _prices_row(found):
    row = {
        name: f"{found[name]:.1f}" for name in ("Unchanged", "`with_costs`", "Refit")
    }
    return row | {
        "`with_costs`, ms": f"{1e3 * found['no rows']:.0f} / {1e3 * found['rows']:.0f}",
        "`predict`, ms": f"{1e3 * found['predict']:.0f}",
        "Refit, ms": f"{1e3 * found['fit']:,.0f}",
    }
