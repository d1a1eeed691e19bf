"""Three tasks on which other buying methods have published figures."""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from benchmarks import _acquisition as common

TITLE = "Buying features: published tasks"

PIXELS = [153, 154, 210, 211, 243, 269, 271, 295, 327, 348, 350, 375, 405, 409, 427]
PIXELS += [430, 461, 514, 543, 655]
METHODS = ("SEFA", "Opportunistic learning", "GDFS", "DIME")
QUOTED = {
    "Twenty MNIST pixels, accuracy": (0.761, 0.740, 0.732, 0.731),
    "Bank, AUC": (0.919, 0.910, 0.907, 0.907),
    "California, accuracy": (0.676, 0.657, 0.653, 0.661),
}


def run(report):
    report.require("lightgbm")
    common.warm_up()
    report.text(
        """
        The test score, averaged over hard budgets from one feature to all at unit
        costs, as in Norcliffe et al. (ICML 2025). The pixels train on 50,000 images,
        around a network of 128 and 128. The two tables hold out a fifth of their rows,
        and use LightGBM; bank's day and month are one feature. There is one seed. The
        error is a standard error over the test rows.

        The other methods' figures are quoted from a summary of that paper. Their splits
        are not ours, and they answer with their own networks, so no comparison is
        paired.
        """
    )
    rows = []
    for (name, quoted), trial in zip(QUOTED.items(), _trials(report), strict=False):
        score, error = _mean_over_budgets(trial)
        ours = {"skfs": f"{score:.3f} ({error:.3f})"}
        others = {m: f"{value:.3f}" for m, value in zip(METHODS, quoted, strict=True)}
        rows.append({"Task": name} | ours | others | {"CPU s": round(trial.seconds)})
    report.table(rows)


def _trials(report):
    from lightgbm import LGBMClassifier

    booster = LGBMClassifier(verbose=-1, n_jobs=1)
    if report.quick:
        X, y = load_breast_cancer(return_X_y=True)
        yield common.Trial(booster, *common.split(X[:, :3], y, 0), 0, {"max_iter": 0})
        return
    (X, y), (X_test, y_test) = map(report.load, ["mnist-train", "mnist-test"])
    data = X[:50_000, PIXELS], y[:50_000], X_test[:, PIXELS], y_test
    yield common.Trial(MLPClassifier((128, 128)), *data, 0)
    data = common.split(*report.load("bank"), 0, test_size=0.2)
    date = {"date": ["day", "month"]}
    costs = {name: 1 for name in [*data[0], "date"] if name not in date["date"]}
    settings = {"feature_groups": date, "costs": costs, "scoring": "roc_auc"}
    yield common.Trial(booster, *data, 0, settings)
    data = common.split(*report.load("california4"), 0, test_size=0.2)
    yield common.Trial(booster, *data, 0)


def _mean_over_budgets(trial):
    """Give the mean score, and its error from ten parts of the test rows."""
    results = [trial.acquire(budget=n + 1) for n in range(trial.layout.n_groups)]

    def score(rows):
        y = trial.y_test[rows]
        if trial.settings.get("scoring") == "roc_auc":
            return np.mean([roc_auc_score(y, r.proba[rows, 1]) for r in results])
        return np.mean([r.prediction[rows] == y for r in results])

    parts = [score(slice(start, None, 10)) for start in range(10)]
    return score(slice(None)), np.std(parts, ddof=1) / np.sqrt(10)
