"""Every exact engine against refitting, and skfs against scikit-learn's selector."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import feature_selection
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import (
    ElasticNet,
    GammaRegressor,
    Lasso,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    RidgeClassifier,
    RidgeClassifierCV,
    RidgeCV,
    TweedieRegressor,
)
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks._engine_cases import ESTIMATORS, as_numbers, generate, l1_logistic
from benchmarks._format import spread
from benchmarks._timing import timed
from skfs import SequentialFeatureSelector

TITLE = "Exact engines against refitting"
ORDER = 10


class Case(NamedTuple):
    estimator: Any
    scoring: Any = None
    target: Callable = lambda y: y


LOGGED = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
CASES = {name: Case(estimator) for name, estimator in ESTIMATORS.items()} | {
    "Linear regression, BIC": Case(LinearRegression(), "neg_bic"),
    "Ridge, y as a frame": Case(Ridge(), target=pd.DataFrame),
    "Ridge, y and its root": Case(Ridge(), target=lambda y: np.c_[y, np.sqrt(y)]),
    "Ridge, log target": Case(LOGGED),
    "RidgeCV": Case(RidgeCV()),
    "Lasso, alpha 0.001": Case(Lasso(0.001)),
    "Lasso, alpha 0.1": Case(Lasso(0.1)),
    "Elastic net, alpha 0.001": Case(ElasticNet(0.001)),
    "Poisson": Case(PoissonRegressor()),
    "Gamma": Case(GammaRegressor()),
    "Tweedie, power 1.5": Case(TweedieRegressor(power=1.5)),
    "Ridge classifier": Case(RidgeClassifier()),
    "Ridge classifier, F2": Case(RidgeClassifier(), make_scorer(fbeta_score, beta=2)),
    "RidgeClassifierCV": Case(RidgeClassifierCV()),
    "Logistic, liblinear": Case(LogisticRegression(solver="liblinear")),
    "Logistic, L1, liblinear": Case(l1_logistic(solver="liblinear")),
    "LinearSVC": Case(LinearSVC()),
    "LinearSVC, L1": Case(LinearSVC(penalty="l1", random_state=0)),
    "Bernoulli NB": Case(BernoulliNB()),
    "Categorical NB": Case(CategoricalNB(min_categories=2)),
    "Depth-4 tree": Case(DecisionTreeClassifier(max_depth=4, random_state=0)),
}
if LogisticRegression().solver == "auto":  # from scikit-learn 1.10, it takes an L1 part
    CASES["Logistic, L1"] = Case(l1_logistic())

SCALED = {
    "communities-crime": "Ridge; RidgeCV; Lasso, alpha 0.001; Elastic net, alpha 0.001",
    "deliveries": "Linear regression; Linear regression, BIC; Ridge, y as a frame; "
    "Ridge, y and its root; Ridge, log target; Lasso, alpha 0.1; Gamma",
    "doctor-visits": "Poisson; Tweedie, power 1.5",
    "spambase": "Ridge classifier, F2; RidgeClassifierCV; LDA; Gaussian NB; "
    "Bernoulli NB; Logistic regression; Logistic, liblinear; Logistic, L1, liblinear; "
    "Logistic, L1; LinearSVC; LinearSVC, L1",
    "credit": "Nearest neighbours",
    "satimage": "Logistic regression",
}
UNSCALED = {
    "deliveries": "Lasso, alpha 0.1; Gamma",
    "doctor-visits": "Poisson",
    "credit": "Logistic regression; Logistic, L1, liblinear; LinearSVC",
    "chess": "Categorical NB",
}
BACKWARD = {
    "deliveries": "Ridge; Lasso, alpha 0.1",
    "doctor-visits": "Poisson",
    "credit": "LDA; Logistic regression; Logistic, L1, liblinear; LinearSVC",
}
RIVALLED = {
    "credit": "Ridge classifier; Gaussian NB; Logistic regression; Nearest neighbours; "
    "Depth-4 tree"
}
QUICK = {"diabetes": "Ridge; Lasso, alpha 0.1", "cancer": "Gaussian NB"}
N_SAMPLED = 100  # subsets, from which the time to refit on words is estimated


def run(report):
    report.text(
        "Whole `fit` calls of `SequentialFeatureSelector` with five folds, in CPU time "
        "on one thread. Scoring is the estimator's own unless the row names another. "
        "skfs is timed three times after compilation, and what it is compared with "
        "once. *Real fits* counts the fits that the search still made. Text columns "
        "are made dummies and gaps filled with medians beforehand, for all alike. The "
        "iterative engines were profiled on most of these tables as they were written."
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of convergence, and of liblinear's retirement
        against_refitting(report)
        if not report.quick:
            words(report)
        against_scikit_learn(report)


def against_refitting(report):
    size = 1 if report.quick else 4
    report.text(
        f"### Real tables\n\nForward to {size} columns behind a `StandardScaler`, "
        'against the same selector with `engine="refit"`.'
    )
    report.table(
        labels | compare(case, X, y, refitting, size)
        for labels, case, X, y in each_case(report, SCALED)
    )
    if report.quick:
        return
    report.text(
        "### Real tables with no scaler\n\nThe same, with the estimator alone on raw "
        "columns. A refit then has less overhead, and a solver more trouble."
    )
    report.table(
        labels | compare(case, X, y, refitting, size)
        for labels, case, X, y in each_case(report, UNSCALED, scaled=False)
    )
    report.text("### Real tables, backward\n\nThree columns go, behind the scaler.")
    report.table(
        labels | compare(case, X, y, refitting, X.shape[1] - 3, "backward")
        for labels, case, X, y in each_case(report, BACKWARD)
    )


def words(report):
    report.text(
        "### Sparse word counts\n\nForward to 20 words, timed once. The time to refit "
        f"is an estimate: that for the first {N_SAMPLED} subsets, scaled to them all."
    )
    rows = []
    for data, X, y in report.load_each(["reviews"]):
        for estimator in (MultinomialNB(), ComplementNB(), BernoulliNB()):
            SequentialFeatureSelector(estimator, n_features_to_select=2).fit(X, y)
            ours = SequentialFeatureSelector(estimator, n_features_to_select=20)
            fast = timed(ours.fit, X, y)[1]
            sample = refitting(estimator, None, 20, "forward")
            slow = timed(sample.set_params(max_evaluations=N_SAMPLED).fit, X, y)[1]
            slow *= 5 * len(ours.cv_results_["mean_test_score"]) / sample.n_fits_
            rows.append(
                {
                    "Data": describe(data, X),
                    "Estimator": type(estimator).__name__,
                    "skfs, s": f"{fast:.1f}",
                    "Real fits": f"{ours.n_fits_:,}",
                    "Refitting, estimated, s": f"{slow:,.0f}",
                }
            )
    report.table(rows)


def against_scikit_learn(report):
    size = 1 if report.quick else 4
    report.text(
        f"### A real table, against scikit-learn\n\nForward to {size} "
        "behind the scaler. The tree has no exact engine."
    )
    report.table(
        labels | compare(case, X, y, scikit_learn, size)
        for labels, case, X, y in each_case(report, RIVALLED)
    )
    if report.quick:
        return
    report.text(
        "### Generated data, against scikit-learn\n\nForward to 10 of 60 generated "
        "columns, of which a sixth matter, on 2,000 rows and with no scaler. Such "
        "smooth data have no ties, which flatters the engines."
    )
    report.table(
        {"Estimator": name}
        | compare(Case(estimator), *generate(estimator, 2000, 60), scikit_learn, 10)
        for name, estimator in ESTIMATORS.items()
    )


def each_case(report, plan, scaled=True):
    if report.quick:
        bundled = {"diabetes": load_diabetes, "cancer": load_breast_cancer}
        tables = {data: load(return_X_y=True) for data, load in bundled.items()}
        plan = QUICK
        sets = [(data, pd.DataFrame(X[:, :3]), y) for data, (X, y) in tables.items()]
    else:
        sets = report.load_each(list(plan))
    for data, table, y in sets:
        X = as_numbers(table)
        for name in filter(CASES.get, plan[data].split("; ")):
            case = CASES[name]
            if scaled:
                case = case._replace(
                    estimator=make_pipeline(StandardScaler(), case.estimator)
                )
            target = np.asarray(y)
            if is_classifier(case.estimator):
                target = np.unique(target, return_inverse=True)[1]
            labels = {"Data": describe(data, X), "Estimator": name}
            yield labels, case, X, case.target(target)


def describe(data, X):
    return f"{data}, {X.shape[0]:,} x {X.shape[1]:,}"


def refitting(estimator, scoring, size, direction):
    options = {"n_features_to_select": size, "direction": direction, "scoring": scoring}
    return SequentialFeatureSelector(estimator, engine="refit", **options)


def scikit_learn(estimator, scoring, size, direction):
    options = {"n_features_to_select": size, "direction": direction, "scoring": scoring}
    return feature_selection.SequentialFeatureSelector(estimator, **options)


def compare(case, X, y, rival, size, direction="forward"):
    arguments = case.estimator, case.scoring, size, direction
    ours = refitting(*arguments).set_params(engine="auto")
    ours.fit(X, y)  # compiles, or loads compiled code
    fast = np.array([timed(ours.fit, X, y)[1] for _ in range(3)])
    theirs, slow = timed(rival(*arguments).fit, X, y)
    return {
        "skfs, ms": spread(1000 * fast, 0),
        "Real fits": f"{ours.n_fits_:,}",
        "Refitting, ms"
        if rival is refitting
        else "scikit-learn, ms": f"{1000 * slow:,.0f}",
        "Times sooner": spread(slow / fast, digits=int(slow / fast.mean() < 20)),
        "Same subset": "yes" if (ours.support_ == theirs.support_).all() else "NO",
    }
