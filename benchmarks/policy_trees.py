"""A distilled tree beside its policy and a tuned scikit-learn tree; drift's alarms."""

from itertools import islice, product

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks import _acquisition as common
from benchmarks import acquisition_money as money
from benchmarks._drift import share_of_alarms
from benchmarks._format import lead
from benchmarks._timing import timed
from skfs import distill
from skfs.features import take_rows

TITLE = "Checking a policy: distilled trees, and drift on real tables"

GRID = list(product((2, 3, 4, 6, 8, 12, 16), (1, 30), ("gini", "entropy")))
N_SPLITS, N_BATCHES = 1, 40


def run(report):
    real = [table for table in money.TABLES if table is not money.fraud]
    tables = [money.fraud] if report.quick else real
    report.text(
        f"""
        Mean spend plus cost of errors on the test rows; lower is better. The tables,
        prices, stakes and estimator are those of the benchmark of spend plus errors,
        with {N_SPLITS} of its three folds. *Tree* is `distill(policy, X, y)` on the
        training rows, with at most 16 leaves. *Plain tree* is scikit-learn's, with the
        stakes as class weights, charged for the features on each row's path. Three
        folds tune its leaves (up to 16), least leaf size and criterion for spend plus
        errors. A gap is the tree's excess over the other, with its paired standard
        error in brackets.

        No constant of `distill` was set on bank or light-chain. On the others, that
        used validation rows, which are among the test rows here.
        """
    )
    rows, alarms = [], []
    for table in tables:
        X, y, settings, _ = money.with_stakes(table, report)
        folds = StratifiedKFold(3, shuffle=True, random_state=0).split(X, y)
        trials = []
        for seed, (train, test) in enumerate(islice(folds, N_SPLITS)):
            data = take_rows(X, train), y[train], take_rows(X, test), y[test]
            trials.append(common.Trial(money.ESTIMATOR, *data, seed, settings))
        figures = [_measure(trial, settings["error_costs"]) for trial in trials]
        *totals, leaves, seconds = zip(*figures, strict=True)
        policy, tree, unlabelled, plain = map(np.concatenate, totals)
        name = table.__name__.replace("_", "-")
        rows.append(
            {
                "Data": name,
                "Policy": f"{policy.mean():.2f}",
                "Tree": f"{tree.mean():.2f}",
                "Tree without y": f"{unlabelled.mean():.2f}",
                "Plain tree": f"{plain.mean():.2f}",
                "Gap to policy, %": lead(100 * (tree - policy) / policy.mean()),
                "Gap to plain tree, %": lead(100 * (tree - plain) / plain.mean()),
                "Leaves": ", ".join(map(str, leaves)),
                "distill, CPU s": f"{np.mean(seconds):.1f}",
            }
        )
        shares = [_alarms(trial, report.quick) for trial in trials]
        means = {case: np.mean([own[case] for own in shares]) for case in shares[0]}
        alarms.append({"Data": name} | {k: f"{100 * v:.0f}" for k, v in means.items()})
    report.table(rows)
    if not report.quick:
        _digits(report)
    report.text(
        f"""
        The share of batches, in percent, for which `drift` raises any alarm. Each fit
        above gets {N_BATCHES} batches drawn from its test rows, of 200 rows unless
        stated. *In cents* multiplies by 100 the continuous feature that is read most.
        *Quiet source* blanks the priced feature bought most, in 30% of the rows.
        """
    )
    report.table(alarms)


def _errors(prediction, y, stakes):
    return np.array([stakes[label] for label in y]) * (prediction != y)


def _measure(trial, stakes):
    tree, seconds = timed(distill, trial.model, trial.X, trial.y)
    totals = []
    for model in trial.model, tree, distill(trial.model, trial.X):
        result = model.acquire(trial.X_test)
        totals.append(result.cost + _errors(result.prediction, trial.y_test, stakes))
    return *totals, _plain_tree(trial, stakes), tree.n_leaves_, seconds


def _plain_tree(trial, stakes):
    """Give each test row's spend plus errors under the tuned scikit-learn tree."""
    import pandas as pd

    frame = pd.concat([pd.DataFrame(trial.X), pd.DataFrame(trial.X_test)])
    parts = [pd.get_dummies(frame[[name]]).to_numpy(dtype=float) for name in frame]
    cells, y = np.hstack(parts), np.append(trial.y, trial.y_test)
    members = np.eye(trial.layout.n_groups)[trial.layout.group_of_column()]
    owners = members.repeat([part.shape[1] for part in parts], axis=0)
    known = frame.notna().to_numpy() @ members > 0

    def totals(settings, train, test):
        leaves, least, criterion = settings
        model = DecisionTreeClassifier(
            criterion=criterion,
            max_leaf_nodes=leaves,
            min_samples_leaf=least,
            random_state=0,
        ).fit(cells[train], y[train], sample_weight=[stakes[k] for k in y[train]])
        tested = model.tree_.feature
        asked = model.decision_path(cells[test]) @ (
            owners[tested] * (tested >= 0)[:, None]
        )
        spend = trial.layout.cost_of_masks((asked > 0) & known[test])
        return spend + _errors(model.predict(cells[test]), y[test], stakes)

    folds = list(
        StratifiedKFold(3, shuffle=True, random_state=0).split(trial.y, trial.y)
    )
    best = min(GRID, key=lambda own: sum(totals(own, *fold).sum() for fold in folds))
    return totals(best, *np.split(np.arange(len(y)), [len(trial.y)]))


def _digits(report):
    X, y = load_digits(return_X_y=True)
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=200))
    trial = common.Trial(model, *common.split(X, y, 0), 0, {"budget": 8})
    trees = {
        f"Tree, at most {n} leaves": distill(
            trial.model, trial.X, trial.y, max_leaves=n
        )
        for n in (16, 64)
    }
    report.text(
        "Where a tree is too small: digits, with logistic regression and a "
        "budget of 8 pixels, on one split."
    )
    report.table(
        {
            "Model": name,
            "Leaves": getattr(own, "n_leaves_", ""),
            "Accuracy, %": f"{trial.scores(own.predict(trial.X_test)).mean():.1f}",
            "Pixels": f"{own.acquire(trial.X_test).cost.mean():.1f}",
        }
        for name, own in {"Policy": trial.model, **trees}.items()
    )


def _alarms(trial, quick):
    import pandas as pd

    model, X, rng = trial.model, pd.DataFrame(trial.X_test), np.random.default_rng(0)
    read = model.acquire(trial.X_test).mask.mean(axis=0)
    continuous = [X[name].dtype.kind in "if" and X[name].nunique() > 20 for name in X]
    priced = trial.layout.costs[trial.layout.group_of_column()] > 0
    cents, quiet = X.copy(), X.copy()
    cents[X.columns[np.argmax((read + 1e-9) * continuous)]] *= 100
    for name in X.columns[
        list(
            trial.layout.groups[
                trial.layout.group_of_column()[np.argmax(read * priced)]
            ]
        )
    ]:
        quiet[name] = X[name].mask(np.arange(len(X)) % 10 < 3)
    cases = {
        "Unchanged, 20 rows": (X, 20),
        "Unchanged": (X, 200),
        "Unchanged, 750 rows": (X, 750),
        "In cents": (cents, 200),
        "Quiet source": (quiet, 200),
    }
    return {
        case: share_of_alarms(
            model, model.acquire(table), size, 2 if quick else N_BATCHES, rng
        )
        for case, (table, size) in cases.items()
    }
