"""Sequential selection against scikit-learn's and mlxtend's."""

import warnings

import numpy as np
from sklearn import feature_selection
from sklearn.base import is_classifier
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks._engine_cases import ESTIMATORS, generate
from benchmarks._format import spread
from benchmarks._timing import timed
from skfs import SequentialFeatureSelector

TITLE = "Sequential selection against scikit-learn and mlxtend"
ORDER = 10

TREE = DecisionTreeClassifier(max_depth=4, random_state=0)
REFITTED = {"Gaussian NB": ESTIMATORS["Gaussian NB"], "Depth-4 tree": TREE}
CLASSIFIERS = {"Ridge classifier": RidgeClassifier()}
CLASSIFIERS |= {name: e for name, e in ESTIMATORS.items() if is_classifier(e)}
AIMS = {
    "Ridge": 300,
    "Linear regression": 300,
    "Gaussian NB": 300,
    "LDA": 100,
    "Logistic regression": 30,
    "Nearest neighbours": 15,
    "Gaussian NB, refit engine": 2.5,
    "Depth-4 tree, refit engine": 1.4,
}
REAL_SIZES = {"spambase": 5, "satimage": 4, "madelon": 2}


def run(report):
    report.require("mlxtend")
    report.text(
        "Whole `fit` calls with five folds and default scoring, in CPU time on one "
        "thread. skfs is timed after compilation, up to five times; the others once. "
        "*Real fits* counts the fits of the estimator itself that skfs still made."
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        forward(report)
        if not report.quick:
            backward(report)
        real_data(report)


def forward(report):
    shape, size = ((100, 4), 1) if report.quick else ((2000, 60), 10)
    cases = [(name, estimator, "auto") for name, estimator in ESTIMATORS.items()]
    cases += [(f"{name}, refit engine", e, "refit") for name, e in REFITTED.items()]
    report.text(
        f"### Forward to {size} of {shape[1]} columns, on {shape[0]:,} rows\n\n"
        "Generated data, in which a sixth of the columns matter."
    )
    report.table(
        {
            "Estimator": name,
            **compare(e, *generate(e, *shape), size, engine=engine, mlxtend=True),
            "Aim": AIMS[name],
        }
        for name, e, engine in cases
    )
    if report.quick:
        return
    report.text(
        "Here another sixth are exact linear combinations of those. Subsets that span "
        "the same space can tie to rounding, which only real fits settle."
    )
    report.table(
        {"Estimator": name, **compare(e, *generate(e, *shape, redundant=True), size)}
        for name, e in ESTIMATORS.items()
    )


def backward(report):
    report.text("### Backward from 60 columns to 55\n\nOn the first data above.")
    report.table(
        {
            "Estimator": name,
            **compare(e, *generate(e, 2000, 60), 55, direction="backward"),
        }
        for name, e in ESTIMATORS.items()
    )


def real_data(report):
    report.text(
        "### Real data\n\nForward selection behind a `StandardScaler`. Iris is left "
        "unscaled, to show the cost of setting up where there is least to gain."
    )
    X, y = load_iris(return_X_y=True)
    rows = [
        {"Data": "iris, to 2", "Estimator": name, **compare(estimator, X, y, 2)}
        for name, estimator in (CLASSIFIERS | {"Depth-4 tree": TREE}).items()
    ]
    if report.quick:
        X, y = load_wine(return_X_y=True)
        sets = [("wine", X[:, :3], y)]
    else:
        sets = report.load_each(list(REAL_SIZES))
    for data, X, y in sets:
        X, y, size = np.asarray(X, float), np.asarray(y), REAL_SIZES.get(data, 1)
        for name, estimator in CLASSIFIERS.items():
            cells = compare(make_pipeline(StandardScaler(), estimator), X, y, size)
            rows.append({"Data": f"{data}, to {size}", "Estimator": name, **cells})
    report.table(rows)


def compare(estimator, X, y, size, direction="forward", engine="auto", mlxtend=False):
    options = {"n_features_to_select": size, "direction": direction}
    ours = SequentialFeatureSelector(estimator, engine=engine, **options)
    theirs = feature_selection.SequentialFeatureSelector(estimator, **options)
    repeats = 1
    if engine == "auto":
        ours.fit(X, y)  # compiles, or loads compiled code
        repeats = 5 if timed(ours.fit, X, y)[1] < 0.5 else 2
    fast = np.array([timed(ours.fit, X, y)[1] for _ in range(repeats)])
    slow = timed(theirs.fit, X, y)[1]
    cells = {
        "skfs, ms": spread(1000 * fast),
        "Real fits": f"{ours.n_fits_:,}",
        "scikit-learn, ms": f"{1000 * slow:,.0f}",
        "Times faster": spread(slow / fast, digits=int(slow / fast.mean() < 20)),
        "Same subset": agreement(ours, theirs.get_support(indices=True)),
    }
    if mlxtend:
        from mlxtend.feature_selection import SequentialFeatureSelector as Mlxtend

        other = Mlxtend(estimator, k_features=size, forward=direction == "forward")
        cells["mlxtend, ms"] = f"{1000 * timed(other.fit, X, y)[1]:,.0f}"
        cells["Same as mlxtend"] = agreement(ours, other.k_feature_idx_)
    return cells


def agreement(ours, columns):
    return "yes" if set(ours.get_support(indices=True)) == set(columns) else "NO"
