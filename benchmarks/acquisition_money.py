"""Spend plus the cost of errors, beside a tuned cascade and a static subset."""

from itertools import combinations, product

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold

from benchmarks import _acquisition as common
from benchmarks._format import spread
from benchmarks._prices import TURNEY
from skfs.features import take_columns, take_rows

TITLE = "Buying features: spend plus errors"

ESTIMATOR = HistGradientBoostingClassifier(
    max_iter=60, max_leaf_nodes=15, l2_regularization=1, early_stopping=False
)
SIZES = (0, 1, 2, 3, 4, 6, 9, 100)
FACTORS = 2.0 ** np.arange(-2, 2.1, 0.5)
QUANTILES = np.linspace(0, 1, 21)
MISS = 10  # false alarms


def credit(report):
    X, y = report.load("credit")
    paid = {"Seniority": 1, "Job": 1, "Expenses": 1, "Income": 2, "Assets": 2}
    costs = dict.fromkeys(X, 0) | paid | {"Debt": 2, "Records": 3}
    return X, y, {"costs": costs}, "good", 100


def churn(report):
    X, y = report.load("churn")
    free = dict.fromkeys(["female", "senior_citizen", "partner", "dependents"], 0)
    return X, y, {"costs": dict.fromkeys(X, 1) | free}, "No", 100


def sick_euthyroid(report):
    X, y = report.load("sick-euthyroid")
    X = X.drop(columns=["TBG", *(name for name in X if name.endswith("_measured"))])
    tests = {
        name: TURNEY["thyroid"]["costs"][name] for name in ("TSH", "T3", "TT4", "T4U")
    }
    tests["FTI"] = tests["TT4"]
    shared = {"blood draw": (2.10, list(tests))}
    pricing = {"costs": dict.fromkeys(X, 0) | tests, "shared_costs": shared}
    return X, y, pricing, "negative", 200


def thyroid(report):
    X, y = report.load("thyroid-train")
    return X.drop(columns="FTI"), y, TURNEY["thyroid"], 3, 200


def fraud(report):
    """A free channel says which of four bought groups of three carries the signal."""
    rng, n_rows = np.random.default_rng(0), 1500 if report.quick else 30_000
    y = rng.random(n_rows) < (0.1 if report.quick else 0.02)
    channel, X = rng.integers(4, size=n_rows), rng.normal(size=(n_rows, 4, 3))
    X[np.arange(n_rows), channel] += y[:, None] * [1.3, 1.0, 0.7]
    amount = rng.normal(size=n_rows) + 0.8 * y
    X = np.column_stack([channel, amount, X.reshape(n_rows, -1)])
    groups = [list(range(at, at + 3)) for at in range(2, 14, 3)]
    pricing = {"feature_groups": groups, "costs": [0, 0] + [0.2] * 12}
    return X, y.astype(int), pricing, 0, 100


TABLES = [credit, churn, sick_euthyroid, thyroid, fraud]


def run(report):
    tables, seeds = ([fraud], [0]) if report.quick else (TABLES, range(5))
    common.warm_up()
    report.text(
        f"""
        Mean spend plus cost of errors on the test rows; lower is better. Each of
        {len(seeds)} seeds holds out another quarter of the rows. Every method uses 60
        rounds of boosting. A miss costs {MISS} false alarms, and a false alarm 100, or
        200 for the two thyroid sets. Their tests have Turney's prices; the other prices
        are made up, and are in the benchmark's source. The fraud table is generated.

        The baselines take prefixes of skfs's forward order (`order_`), and are tuned on
        three folds of the training rows. *Static* buys one prefix for all rows, and has
        a tuned decision threshold. *Cascade* buys a longer prefix too where the first
        model's score is within a tuned band, and tunes both prefixes and thresholds.
        *Saving* is against the baseline with the lower mean.

        Constants were tuned on validation rows of these tables, from the first seed's
        training rows, which the other seeds test on.
        """
    )
    rows, checks, savings = [], [], []
    for table in tables:
        X, y, pricing, ordinary, false_alarm = table(report)
        stakes = {k: false_alarm * (1 if k == ordinary else MISS) for k in np.unique(y)}
        settings = {**pricing, "error_costs": stakes}
        trials = [
            common.Trial(ESTIMATOR, *common.split(X, y, seed), seed, settings)
            for seed in seeds
        ]
        ours, static, cascade, *figures = np.transpose(
            [_measure(trial, stakes, ordinary) for trial in trials]
        )
        better = min(static, cascade, key=np.mean)
        savings.append(100 * (1 - ours.mean() / better.mean()))
        name = table.__name__.replace("_", "-")
        rows.append(
            {
                "Data": name,
                "skfs": spread(ours, 2),
                "Static": spread(static, 2),
                "Cascade": spread(cascade, 2),
                "Saving, %": f"{savings[-1]:.1f}",
                "By seed, %": ", ".join(f"{s:.0f}" for s in 100 * (1 - ours / better)),
                "Fit, CPU s": spread([trial.seconds for trial in trials]),
            }
        )
        headings = (
            "Spend",
            "Base rate",
            "Mean probability",
            "AP, all bought",
            "AP, plain",
        )
        cells = [spread(v, 3 if at else 2) for at, v in enumerate(figures)]
        checks.append({"Data": name, **dict(zip(headings, cells, strict=True))})
    report.table(rows)
    report.text(
        f"The mean saving is {np.mean(savings):.1f}%. Below are skfs's spend, its mean "
        "probability of the costly classes beside their share of the test rows, and "
        "average precision (AP) with everything bought, beside the plain estimator's."
    )
    report.table(checks)


def _measure(trial, stakes, ordinary):
    result, y = trial.model.acquire(trial.X_test), trial.y_test
    errors = np.array([stakes[label] for label in y]) * (result.prediction != y)
    costly, (everything, plain) = (
        trial.model.classes_ != ordinary,
        trial.with_everything(),
    )
    precisions = [
        average_precision_score(y != ordinary, proba[:, costly].sum(axis=1))
        for proba in (everything.proba, plain.predict_proba(trial.X_test))
    ]
    return (
        (result.cost + errors).mean(),
        *_baselines(trial, stakes, costly),
        result.cost.mean(),
        (y != ordinary).mean(),
        result.proba[:, costly].sum(axis=1).mean(),
        *precisions,
    )


def _baselines(trial, stakes, costly):
    """Tune on out-of-fold predictions; give the static and cascade test totals."""
    classes = trial.model.classes_
    worth = np.array([stakes[label] for label in classes])

    def outcomes(proba, X, y, size):
        """Give rows' scores, and their spend plus errors under each threshold."""
        loss = worth[np.searchsorted(classes, y)]
        said = [
            (proba * worth * np.where(costly, f, 1)).argmax(axis=1) for f in FACTORS
        ]
        spend = trial.charge(X, trial.order[:size])
        return proba[:, costly].sum(axis=1), spend + loss * (classes[said] != y)

    sizes = sorted({min(size, len(trial.order)) for size in SIZES})
    tuning, test = [], []
    for size in sizes:
        out_of_fold, tested = _probabilities(trial, size)
        tuning.append(outcomes(out_of_fold, trial.X, trial.y, size))
        test.append(outcomes(tested, trial.X_test, trial.y_test, size))
    means = np.array([totals.mean(axis=1) for _, totals in tuning])
    size, factor = np.unravel_index(means.argmin(), means.shape)
    static = test[size][1][factor].mean()

    best, cascade = np.inf, None
    for first, second in combinations(range(len(sizes)), 2):
        (scores, early), (_, late) = tuning[first], tuning[second]
        order, edges = np.argsort(scores), np.quantile(scores, QUANTILES)
        edges[0], edges[-1] = -np.inf, np.inf
        places = np.searchsorted(scores[order], edges)
        early, late = (
            np.pad(totals[:, order].cumsum(axis=1), [(0, 0), (1, 0)])[:, places]
            for totals in (early, late)
        )
        for low, high in product(range(len(edges)), repeat=2):
            outside = early[:, -1] - early[:, high] + early[:, low]
            inside = late[:, high] - late[:, low]
            if low < high and outside.min() + inside.min() < best:
                best = outside.min() + inside.min()
                tested = test[first][0]
                band = (tested >= edges[low]) & (tested < edges[high])
                totals = (
                    test[second][1][inside.argmin()],
                    test[first][1][outside.argmin()],
                )
                cascade = np.where(band, *totals).mean()
    return static, cascade


def _probabilities(trial, size):
    """Give a prefix's probabilities out of fold, and for the test rows."""
    layout, X, y = trial.layout, trial.X, trial.y
    free = np.flatnonzero(layout.costs == 0)
    columns = layout.columns([*free, *trial.order[:size]])
    if not len(columns):
        prior = np.unique(y, return_counts=True)[1] / len(y)
        return np.tile(prior, (len(y), 1)), np.tile(prior, (len(trial.y_test), 1))

    def predict(train, table):
        model = trial.refit(columns, take_rows(X, train), y[train])
        return model.predict_proba(take_columns(table, columns))

    out_of_fold = np.empty((len(y), len(trial.model.classes_)))
    for train, held in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        out_of_fold[held] = predict(train, take_rows(X, held))
    return out_of_fold, predict(np.arange(len(y)), trial.X_test)
