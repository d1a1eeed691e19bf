"""Small medical tables at their real prices, beside the best fixed subset."""

import numpy as np
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold

import skfs
from benchmarks import _acquisition as common
from benchmarks._format import lead
from benchmarks._prices import TURNEY

TITLE = "Buying features: small medical tables"

# Shares of what all tests cost together.
SHARES = (0.2, 0.5)


def run(report):
    if report.quick:
        X, y = load_iris(return_X_y=True, as_frame=True)
        sets = [("iris", X, y, {"costs": dict(zip(X, [1, 1, 4, 4], strict=True))})]
        folds = RepeatedStratifiedKFold(n_splits=2, n_repeats=1, random_state=0)
    else:
        loaded = report.load_each(["heart", "hepatitis", "pima"])
        sets = [(name, X, y, TURNEY[name]) for name, X, y in loaded]
        folds = RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=0)
    common.warm_up()
    report.text(
        f"""
        Logistic regression at Turney's prices, over three shuffles of four folds. The
        limits are {SHARES} of what all tests cost. The rival is the subset that skfs's
        `BestFirstSelector` finds by log loss within that limit, on the same training
        rows. {common.LEADS} It is over rows, each averaged over its three tests.
        """
    )
    estimator, rows = common.behind_encoders(LogisticRegression(max_iter=500)), []
    for name, X, y, pricing in sets:
        X, y = common.as_categories(X), np.asarray(y)
        shared = pricing.get("shared_costs", {}).values()
        total = sum(pricing["costs"].values()) + sum(amount for amount, _ in shared)
        # For each limit and row: three scores, and the spend under ``mean_budget``.
        sums = np.zeros((len(SHARES), 4, len(y)))
        for seed, (train, test) in enumerate(folds.split(X, y)):
            data = X.iloc[train], y[train], X.iloc[test], y[test]
            trial = common.Trial(estimator, *data, seed, pricing)
            for at, share in enumerate(SHARES):
                sums[at][:, test] += _measure(trial, pricing, share * total)
        for share, found in zip(SHARES, sums / folds.n_repeats, strict=True):
            fixed, hard, mean, spend = found
            rows.append(
                {
                    "Data": name,
                    "Limit": f"{share * total:.2f}",
                    "Fixed subset": f"{fixed.mean():.1f}",
                    "Lead, `budget`": lead(hard - fixed),
                    "Lead, `mean_budget`": lead(mean - fixed),
                    "Its mean cost": f"{spend.mean():.2f}",
                }
            )
    report.table(rows)


def _measure(trial, pricing, limit):
    settings = {"budget": limit, "scoring": "neg_log_loss", **pricing}
    fixed = trial.select(skfs.BestFirstSelector, **settings).get_support(indices=True)
    mean = trial.acquire(mean_budget=limit)
    scores = trial.subset(fixed.tolist())[0], trial.ours(budget=limit)[1]
    return [*scores, trial.scores(mean.prediction), mean.cost]
