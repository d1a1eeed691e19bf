"""The tables, splits and figures that the benchmarks of ``search="auto"`` share."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from benchmarks._engine_cases import as_numbers
from benchmarks._timing import timed
from skfs import ProbabilisticWrapperSelector

REGRESSIONS = {
    *("gasoline", "meats", "chemical-yield", "diabetes"),
    *("ames", "communities-crime", "deliveries", "doctor-visits"),
}
# The search's constants were tuned without these.
KEPT_FOR_LAST = {
    *("tox", "stroke", "meats", "ionosphere", "horse-colic", "breast-cancer"),
    *("churn", "doctor-visits", "sick-euthyroid", "satimage"),
}
MOST_ROWS = 2000


class Task(NamedTuple):
    """One split of a table."""

    name: str
    seed: int
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    @property
    def classifies(self):
        return self.name.rstrip("*") not in REGRESSIONS

    def scores(self, model, columns=slice(None)):
        """Fit on some columns; give AUC or R², and accuracy or R², in points."""
        fitted = clone(model).fit(self.X[:, columns], self.y)
        return self.scores_of(fitted, self.X_test[:, columns])

    def scores_of(self, fitted, X):
        if not self.classifies:
            own = max(100 * r2_score(self.y_test, fitted.predict(X)), 0)
            return {"score": own, "own": own}
        auc = roc_auc_score(self.y_test, fitted.predict_proba(X)[:, 1])
        return {"score": 100 * auc, "own": 100 * fitted.score(X, self.y_test)}


def tasks(report, names, n_splits):
    """Yield each split of each table, with numbers for columns and two classes."""
    if report.quick:
        X, y = load_diabetes(return_X_y=True, as_frame=True)
        tables, n_splits = [("diabetes", X[:150], y[:150])], 2
    else:
        tables = report.load_each(names)
    for name, X, y in tables:
        X, classes = np.nan_to_num(as_numbers(X)), name not in REGRESSIONS
        y = (y == y.mode()[0]).to_numpy(int) if classes else y.to_numpy(float)
        n_rows = min(len(y), MOST_ROWS)
        for seed in range(n_splits):
            train, test, *targets = train_test_split(
                X,
                y,
                train_size=int(0.7 * n_rows),
                stratify=y if classes else None,
                random_state=seed,
            )
            varied = np.ptp(train, axis=0) > 0  # abess refuses constant columns
            scaler = StandardScaler().fit(train[:, varied])
            train, test = (scaler.transform(X[:, varied]) for X in (train, test))
            label = name + "*" * (name in KEPT_FOR_LAST)
            task = Task(label, seed, train, targets[0], test, targets[1])
            yield task, np.flatnonzero(varied)


def select(task, model, **options):
    """Run the selector with its defaults; give a record of how it did."""
    selector = ProbabilisticWrapperSelector(model, random_state=task.seed, **options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        _, seconds = timed(selector.fit, task.X, task.y)
    columns = selector.get_support(indices=True)
    claim = 100 * getattr(selector, "held_out_score_", np.nan)
    return {
        **task.scores(model, columns),
        "columns": columns,
        "seconds": seconds,
        "claim": max(claim, 0),
        "optimistic": max(100 * selector.best_score_, 0),
        "warned": any("chance" in str(one.message) for one in caught),
    }


def by_table(records, column):
    """Give each table's mean for each method."""
    frame = pd.DataFrame(records)
    return frame.pivot_table(column, "data", "method", sort=False)


def lead(differences):
    """Spell the mean of the tables' differences, with its standard error."""
    differences = differences.dropna()
    error = f" ± {differences.sem():.1f}" if len(differences) > 1 else ""
    return f"{differences.mean():+.1f}{error}"


def geometric_mean(ratios):
    return float(np.exp(np.log(ratios).mean()))
