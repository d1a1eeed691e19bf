"""How often the intervals of ``assess`` hold the truth, and ``drift`` is wrong."""

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge

from benchmarks._drift import share_of_alarms
from skfs import SequentialFeatureClassifier, SequentialFeatureRegressor, assess

TITLE = "Checking a policy: intervals and false alarms, by simulation"

SETTINGS = {"costs": [0, 1, 2, 4], "max_iter": 1, "random_state": 0}
WEIGHTS = [1.0, 1.2, 1.2, 1.0]


def rare_and_costly(n_rows, rng):
    X = rng.normal(size=(n_rows, 4))
    return X, X @ WEIGHTS + rng.logistic(size=n_rows) > 4, {}


def in_groups(n_rows, rng):
    """Five rows share most of their features and their noise."""
    groups = np.arange(n_rows) // 5
    X = 0.9 * rng.normal(size=(n_rows, 4))[groups] + 0.4 * rng.normal(size=(n_rows, 4))
    return X, X @ WEIGHTS + rng.logistic(size=n_rows)[groups] > 0, {"groups": groups}


def heavy_tailed(n_rows, rng):
    X = rng.normal(size=(n_rows, 4))
    return X, X @ WEIGHTS + rng.standard_t(5, size=n_rows), {}


def classifier(**limits):
    return SequentialFeatureClassifier(LogisticRegression(), **SETTINGS, **limits)


CASES = {
    "Loss, 8% of rows cost 20 times more": (
        rare_and_costly,
        classifier(error_costs={True: 400, False: 20}),
    ),
    "Accuracy, rows in groups of five": (in_groups, classifier(mean_budget=2)),
    "AUC": (rare_and_costly, classifier(mean_budget=2, scoring="roc_auc")),
    "Loss in regression, heavy tails": (
        heavy_tailed,
        SequentialFeatureRegressor(Ridge(), reward=2, **SETTINGS),
    ),
}
N_REFITTED_CASES, N_FOLDS, N_BATCHES = 1, 3, 100


def run(report):
    n_frozen, n_refitted, n_rows, n_true = (
        (1, 1, 200, 1000) if report.quick else (50, 16, 500, 40_000)
    )
    cases = list(CASES.items())[: 1 if report.quick else None]
    report.text(
        f"""
        The share of the 95% intervals of `assess`, in percent, that hold the true
        difference, which is measured on {n_true:,} new rows. The tables are generated,
        with four priced features and a linear model. Each run gives an interval for
        each rival; those of a rival that is the policy itself are left out.

        *Frozen* judges one policy, fitted on {2 * n_rows} rows, on {n_frozen} samples
        of {n_rows} rows. *Refitted* draws {n_refitted} tables of {n_rows} rows and
        assesses each in {N_FOLDS} folds. Its truth is that of the policy fitted on the
        whole table, or the mean of those truths over the tables.

        The last columns give the share of {N_BATCHES} unchanged batches of each size
        for which the frozen policy's `drift` raises any alarm. Their rows are
        independent.
        """
    )
    rows = []
    for at, (name, (draw, policy)) in enumerate(cases):
        rng = np.random.default_rng(at)
        X_true, y_true, _ = draw(n_true, rng)

        def fitted(X, y, params, policy=policy, new=(X_true, y_true)):
            model = clone(policy).fit(X, y, **params)
            return model, assess(FrozenEstimator(model), *new).summary()["difference"]

        model, truth = fitted(*draw(2 * n_rows, rng))
        samples = (draw(n_rows, rng) for _ in range(n_frozen))
        tables = [
            assess(FrozenEstimator(model), X, y, **params).summary()
            for X, y, params in samples
        ]
        row = {"Difference in": name, "Frozen": _coverage(tables, truth)}
        if at < N_REFITTED_CASES:
            samples = [draw(n_rows, rng) for _ in range(n_refitted)]
            truths = np.array([fitted(*sample)[1] for sample in samples])
            tables = [
                assess(policy, X, y, N_FOLDS, **params).summary()
                for X, y, params in samples
            ]
            row["Refitted, this table's policy"] = _coverage(tables, truths)
            row["Refitted, mean"] = _coverage(tables, truths.mean(axis=0))
        result = model.acquire(X_true)
        for size in 20, 500, 10_000:
            share = share_of_alarms(
                model, result, size, 2 if report.quick else N_BATCHES, rng
            )
            row[f"Alarms, {size:,} rows"] = f"{100 * share:.1f}"
        rows.append(row)
    report.table(rows)


def _coverage(tables, truth):
    low, high = (np.array([table[end] for table in tables]) for end in ("low", "high"))
    counted = (low < high) | (truth != 0)
    held = ((low <= truth) & (truth <= high))[counted]
    return f"{100 * held.mean():.1f} of {len(held)}"
