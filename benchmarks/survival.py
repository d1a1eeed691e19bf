"""Held-out concordance of a few features, against Coxnet's lasso path."""

import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.preprocessing import StandardScaler

from benchmarks._format import spread
from benchmarks._timing import timed
from skfs import ProbabilisticWrapperSelector, SequentialFeatureSelector

TITLE = "Survival, against Coxnet"
SIZES = (5, 10)
N_SPLITS = 8
FEWER_SPLITS = {"light-chain": 2}  # its 2,400 test rows make each split precise


def run(report):
    report.require("scikit-survival")
    from sksurv import datasets

    sets = [("whas500", *datasets.load_whas500())]
    if not report.quick:
        sets += [
            ("aids", *datasets.load_aids()),
            ("breast-genes", *datasets.load_breast_cancer()),
            *report.load_each(["lymphoma-survival", "light-chain"]),
        ]
    report.text(
        f"""
        Harrell's concordance, in points, on 30% of the rows, over {N_SPLITS} splits
        that balance the events (two for light-chain). Text becomes dummies, and columns
        are standardised. Each method picks its features on the training rows, and
        `CoxPHSurvivalAnalysis(alpha=1)` is fitted to them. "Coxnet" takes the first
        features to enter the lasso path, and "Coxnet, own" scores that path's own
        shrunken coefficients at the last step with no more features. "Auto" is
        `ProbabilisticWrapperSelector` and "Forward" is `SequentialFeatureSelector`,
        with their defaults. A lead is the mean paired difference from Coxnet, with its
        standard error. The splits overlap, so that error is too small for a new table.
        The first three sets come with scikit-survival.
        """
    )
    rows = []
    for name, X, y in sets:
        X = pd.get_dummies(X, drop_first=True, dtype=float)
        n_splits = 2 if report.quick else FEWER_SPLITS.get(name, N_SPLITS)
        splitter = StratifiedShuffleSplit(n_splits, test_size=0.3, random_state=0)
        splits = list(splitter.split(X, y[y.dtype.names[0]]))
        for size in SIZES[:1] if report.quick else SIZES:
            if size < X.shape[1]:
                found = [_compare(X, y, size, *split) for split in splits]
                label = {"Data": f"{name}, {X.shape[0]:,} x {X.shape[1]}", "Size": size}
                rows.append(label | _summary(pd.DataFrame(found)))
    report.table(rows)


def _compare(X, y, size, train, test):
    from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis

    X = X.fillna(X.iloc[train].median()).to_numpy()
    X = StandardScaler().fit(X[train]).transform(X)
    model, found = CoxPHSurvivalAnalysis(alpha=1.0), {}

    def score(columns):
        model.fit(X[train][:, columns], y[train])
        return 100 * model.score(X[test][:, columns], y[test])

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = CoxnetSurvivalAnalysis(l1_ratio=1.0, alpha_min_ratio=0.02)
        _, found["Coxnet, s"] = timed(path.fit, X[train], y[train])
        held = path.coef_ != 0
        entry = np.where(held.any(axis=1), held.argmax(axis=1), held.shape[1])
        found["Coxnet"] = score(np.lexsort((-np.abs(path.coef_[:, -1]), entry))[:size])
        last = np.argmax(np.append(held.sum(axis=0) > size, True)) - 1
        path.set_params(alphas=path.alphas_[: last + 1]).fit(X[train], y[train])
        found["Coxnet, own"] = 100 * path.score(X[test], y[test])
        for name, selector in (
            ("Auto", ProbabilisticWrapperSelector(model, random_state=0)),
            ("Forward", SequentialFeatureSelector(model)),
        ):
            selector.set_params(n_features_to_select=size)
            _, found[f"{name}, s"] = timed(selector.fit, X[train], y[train])
            found[name] = score(selector.support_)
    return found


def _summary(found):
    row = {name: spread(found[name]) for name in ("Coxnet", "Coxnet, own")}
    for name in ("Auto", "Forward"):
        lead = found[name] - found["Coxnet"]
        row[f"{name}'s lead"] = f"{lead.mean():+.1f} ± {lead.sem():.1f}"
    times = (found[f"{name}, s"].mean() for name in ("Coxnet", "Auto", "Forward"))
    return row | {
        "Seconds: Coxnet, auto, forward": ", ".join(f"{t:.2f}" for t in times)
    }
