"""Table 1 of Kohavi (1994), with the searches that he left as future work."""

import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

from benchmarks._data import HOLTE
from benchmarks._format import spread
from benchmarks._kohavi import c45_stand_in, encode, held_out_accuracy
from benchmarks._timing import timed
from skfs import BestFirstSelector, HoeffdingRaceSelector, ProbabilisticWrapperSelector

TITLE = "Kohavi's Table 1"

PUBLISHED = {"Majority": 59.8, "Tree": 86.2, "Hill climbing": 86.9, "Best-first": 87.4}


def selectors(groups, n_folds, seed):
    tree, shared = c45_stand_in(), {"feature_groups": groups}
    seeded = {"random_state": seed, **shared}
    return {
        "Hill climbing": ProbabilisticWrapperSelector(
            tree, search="hill_climb", direction="both", cv=n_folds, **shared
        ),
        "Best-first": BestFirstSelector(tree, cv=n_folds, **shared),
        "Race": HoeffdingRaceSelector(tree, **seeded),
        "Probabilistic best-first": ProbabilisticWrapperSelector(
            tree, search="best_first", **seeded
        ),
    }


def measure(frame, labels, seed):
    """Yield a record for each method on one split."""
    y = pd.factorize(labels)[0]
    train, test = train_test_split(range(len(y)), test_size=1 / 3, random_state=seed)
    X, groups = encode(frame, train)
    majority = 100 * np.mean(y[test] == np.bincount(y[train]).argmax())
    yield {"method": "Majority", "accuracy": majority, "size": 0}
    accuracy = held_out_accuracy(X, y, train, test)
    yield {"method": "Tree", "accuracy": accuracy, "size": len(groups)}
    n_folds = min(10, np.bincount(y[train]).max())  # the most that can be stratified
    for method, selector in selectors(groups, n_folds, seed).items():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # rare classes, weak features
            _, seconds = timed(selector.fit, X[train], y[train])
        yield {
            "method": method,
            "accuracy": held_out_accuracy(X, y, train, test, selector.support_),
            "size": selector.n_groups_selected_,
            "fits": selector.n_fits_,
            "seconds": seconds,
        }


def run(report):
    if report.quick:
        sets, n_splits = [("iris", *load_iris(return_X_y=True, as_frame=True))], 2
    else:
        sets, n_splits = report.load_each(HOLTE), 5
    records = pd.DataFrame(
        {"data": name, "seed": seed, **record}
        for name, X, y in sets
        for seed in range(n_splits)
        for record in measure(X, y, seed)
    )
    report.text(
        f"""
        Each set is split {n_splits} times at random, with a third held out for testing.
        scikit-learn's entropy tree, with two rows a leaf, stands in for C4.5; unlike
        C4.5 it is not pruned. A categorical feature is one group of one-hot columns.
        Hill climbing adds and deletes, on one 10-fold cross-validation. The other
        selectors have their default settings, but for `search="best_first"`.
        Where no class has ten training rows, as
        in some splits of soybean-small, there are fewer folds.

        The first table gives means over the sets, ± their standard deviation over the
        splits. Kohavi had one unpublished split, so his figures are only a guide. The
        constants of the probabilistic search were tuned on these sets, among others:
        on the first split's training rows, some of which the other splits test on.
        """
    )
    report.table(summary(records))
    report.text(paired_comparison(records))
    report.text("Test accuracy by set, with the mean number of features in brackets:")
    report.table(by_set(records))


def summary(records):
    for method, own in records.groupby("method", sort=False):
        means = own.groupby("seed").mean(numeric_only=True)
        row = {
            "Method": method,
            "Accuracy, %": spread(means["accuracy"]),
            "Quoted from Kohavi (1994)": PUBLISHED.get(method, ""),
            "Features": spread(means["size"]),
        }
        if means["fits"].notna().all():
            row["Fits"] = spread(means["fits"], digits=0)
            row["CPU seconds"] = spread(means["seconds"], digits=2)
        yield row


def paired_comparison(records):
    plain, ours = (
        records[records["method"] == method].set_index(["data", "seed"])
        for method in ("Best-first", "Probabilistic best-first")
    )
    gains = ours["accuracy"] - plain["accuracy"]
    by_data = gains.groupby("data").mean().round(6)
    return (
        f"Against plain best-first, the probabilistic search changes accuracy by "
        f"{gains.mean():+.2f} points (standard error {gains.sem():.2f}), with "
        f"{ours['fits'].sum() / plain['fits'].sum():.0%} of the fits. It is ahead on "
        f"{(by_data > 0).sum()} sets and behind on {(by_data < 0).sum()}."
    )


def by_set(records):
    for name, of_set in records.groupby("data", sort=False):
        row = {"Data": name}
        for method, own in of_set.groupby("method", sort=False):
            size = "" if method == "Majority" else f" ({own['size'].mean():.3g})"
            row[method] = spread(own["accuracy"]) + size
        yield row
