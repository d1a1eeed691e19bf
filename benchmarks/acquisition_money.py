"""Spend plus the cost of errors, beside a tuned cascade and a static subset."""

from itertools import combinations, product

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold

from benchmarks import _acquisition as common
from benchmarks._format import lead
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


def bank(report):
    """Who the client is comes free. A call's length is not known before the call."""
    X, y = report.load("bank")
    X, free = X.drop(columns="duration"), ["age", "job", "marital", "education"]
    return X, y, {"costs": dict.fromkeys(X, 0.5) | dict.fromkeys(free, 0)}, "no", 20


def light_chain(report):
    X, outcome = report.load("light-chain")
    X = X.drop(columns=["sample.yr", "flc.grp"])  # the date, and a sum of two tests
    costs = {"age": 0, "sex": 0, "kappa": 2, "lambda": 2, "creatinine": 1, "mgus": 3}
    return X, outcome["event"], {"costs": costs}, False, 100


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


TABLES = [credit, churn, sick_euthyroid, thyroid, bank, light_chain, fraud]


def with_stakes(table, report):
    """Give X, y, the arguments for skfs, and the ordinary class."""
    X, y, pricing, ordinary, false_alarm = table(report)
    labels = np.unique(y).tolist()
    stakes = {k: false_alarm * (1 if k == ordinary else MISS) for k in labels}
    settings = pricing | {"error_costs": stakes}
    return common.as_categories(X), np.asarray(y), settings, ordinary


def run(report):
    tables, n_folds = ([fraud], 2) if report.quick else (TABLES, 3)
    common.warm_up()
    report.text(
        f"""
        Mean spend plus cost of errors; lower is better. Each row is tested once, in one
        of {n_folds} folds. Every method uses 60 rounds of boosting. A miss costs {MISS}
        false alarms, and a false alarm 100, or 200 for the two thyroid sets and 20 for
        bank. The thyroid tests have Turney's prices; the other prices are made up, and
        are in the benchmark's source. The fraud table is generated.

        The rivals take prefixes of skfs's `order_`, and are tuned on three folds of the
        training rows. *Static* buys one prefix for all rows, and has a tuned decision
        threshold. *Cascade* buys a longer prefix too where the first model's score is
        within a tuned band, and tunes both prefixes and thresholds. *Saving* is against
        the rival with the lower mean, with its paired standard error in brackets.

        No constant was tuned on churn. On the others, tuning used validation rows,
        which are among the test rows here.
        """
    )
    rows, savings = [], []
    for table in tables:
        X, y, settings, ordinary = with_stakes(table, report)
        stakes, found, seconds = settings["error_costs"], np.zeros((4, len(y))), []
        folds = StratifiedKFold(n_folds, shuffle=True, random_state=0)
        for seed, (train, test) in enumerate(folds.split(X, y)):
            data = take_rows(X, train), y[train], take_rows(X, test), y[test]
            trial = common.Trial(ESTIMATOR, *data, seed, settings)
            result, costly = trial.acquire(), trial.model.classes_ != ordinary
            errors = np.array([stakes[k] for k in y[test]]) * (
                result.prediction != y[test]
            )
            rivals = _baselines(trial, stakes, costly)
            found[:, test] = result.cost, result.cost + errors, *rivals
            seconds.append(trial.seconds)
        spend, ours, static, cascade = found
        better = min(static, cascade, key=np.mean)
        saving = 100 * (better - ours) / better.mean()
        savings += [] if table is fraud and not report.quick else [saving.mean()]
        rows.append(
            {
                "Data": table.__name__.replace("_", "-"),
                "skfs": f"{ours.mean():.2f}",
                "Of which spend": f"{spend.mean():.2f}",
                "Static": f"{static.mean():.2f}",
                "Cascade": f"{cascade.mean():.2f}",
                "Saving, %": lead(saving),
                "Fit, CPU s": f"{np.mean(seconds):.0f}",
            }
        )
    report.table(rows)
    report.text(f"The mean saving on the real tables is {np.mean(savings):.1f}%.")


def _baselines(trial, stakes, costly):
    """Tune on out-of-fold predictions; give both rivals' totals for each test row."""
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
    static = test[size][1][factor]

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
                cascade = np.where(band, *totals)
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
