"""Which searches find the true features of MONK-1 and Corral."""

import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks._format import spread
from benchmarks._kohavi import c45_stand_in, encode, held_out_accuracy
from skfs import BestFirstSelector, ProbabilisticWrapperSelector
from skfs.datasets import make_corral, make_monks
from skfs.search._names import SEARCHES

TITLE = "MONK-1 and Corral, by search"

PROBLEMS = {
    "monk1": ("MONK-1", make_monks, [0, 1, 4], "75.7, 75.0 and 88.9"),
    "corral": ("Corral", make_corral, [0, 1, 2, 3], "81.2, 75.0 and 100"),
}
UNDIRECTED = {"schemata", "bidirectional", "branch_and_bound", "exhaustive"}


def selectors(groups, direction, seed, names):
    def shared(n_folds):
        cv = StratifiedKFold(n_folds, shuffle=True, random_state=seed)
        return {"feature_groups": groups, "direction": direction, "cv": cv}

    yield "`BestFirstSelector`", BestFirstSelector(c45_stand_in(), **shared(10))
    for name in names:
        if direction == "forward" or name not in UNDIRECTED:
            selector = ProbabilisticWrapperSelector(
                c45_stand_in(), search=name, random_state=seed, **shared(5)
            )
            yield f"`{name}`", selector


def load(report, name, generate):
    """Give the training rows followed by the test rows, and how many the first are."""
    if report.quick:
        parts = [generate(100, random_state=0), generate()]
    else:
        parts = [report.load(f"{name}-{part}") for part in ("train", "test")]
    X = pd.concat([pd.DataFrame(X) for X, _ in parts]).add_prefix("x")
    y = np.concatenate([y for _, y in parts])
    return X.astype(str) if name == "monk1" else X, y, len(parts[0][1])


def run(report):
    n_seeds = 1 if report.quick else 5
    names = ["best_first", "hill_climb"] if report.quick else list(SEARCHES)
    report.text(
        f"""
        The published training and test sets, with the tree of Kohavi's table. Each
        search has its default settings, and runs with {n_seeds} shuffles of the folds.
        "Found" counts the runs that chose exactly the true features. A search that has
        no direction is listed under forward.
        """
    )
    for name, (title, generate, truth, published) in PROBLEMS.items():
        frame, y, n_train = load(report, name, generate)
        train, test = np.split(np.arange(len(y)), [n_train])
        X, groups = encode(frame, train)
        columns = list(groups.values())
        true = np.isin(range(X.shape[1]), np.concatenate([columns[at] for at in truth]))
        rows = {}
        for direction in ("forward", "backward"):
            runs = {}
            for seed in range(n_seeds):
                for label, selector in selectors(groups, direction, seed, names):
                    with warnings.catch_warnings():
                        warnings.simplefilter("ignore", UserWarning)
                        runs.setdefault(label, []).append(
                            selector.fit(X[train], y[train])
                        )
            for label, fitted in runs.items():
                supports = [one.support_ for one in fitted]
                found = sum(np.array_equal(support, true) for support in supports)
                scores = [held_out_accuracy(X, y, train, test, one) for one in supports]
                fits = np.mean([one.n_fits_ for one in fitted])
                rows.setdefault(label, {"Search": label}).update(
                    {
                        f"Found, {direction}": f"{found} of {n_seeds}",
                        f"Accuracy, {direction}": spread(scores),
                        f"Fits, {direction}": f"{fits:.0f}",
                    }
                )
        report.text(
            f"""
            ### {title}

            {n_train} training rows. The tree scores
            {held_out_accuracy(X, y, train, test):.1f}% with all features, and
            {held_out_accuracy(X, y, train, test, true):.1f}% with the true ones. Quoted
            from Kohavi (1994): {published} for C4.5 alone, hill climbing and
            best-first.
            """
        )
        report.table(rows.values())
