"""Every exact engine against the fits that scikit-learn's selector would make."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import (
    ElasticNet,
    GammaRegressor,
    Lasso,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    RidgeClassifier,
    RidgeClassifierCV,
    RidgeCV,
    TweedieRegressor,
)
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks._engine_cases import ESTIMATORS, as_numbers, l1_logistic
from benchmarks._format import spread
from benchmarks._timing import timed
from skfs import SequentialFeatureSelector

TITLE = "Exact engines against scikit-learn"


class Case(NamedTuple):
    estimator: Any
    scoring: Any = None
    target: Callable = lambda y: y


LOGGED = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
CASES = {name: Case(estimator) for name, estimator in ESTIMATORS.items()} | {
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
    "LinearSVC": Case(LinearSVC()),
    "Bernoulli NB": Case(BernoulliNB()),
    "Categorical NB": Case(CategoricalNB(min_categories=2)),
}
if LogisticRegression().solver == "auto":  # from scikit-learn 1.10, it takes an L1 part
    CASES["Logistic, L1"] = Case(l1_logistic())

SCALED = {
    "communities-crime": "Ridge; RidgeCV; Lasso, alpha 0.001; Elastic net, alpha 0.001",
    "deliveries": "Linear regression; Ridge, y as a frame; "
    "Ridge, y and its root; Ridge, log target; Lasso, alpha 0.1; Gamma",
    "doctor-visits": "Poisson; Tweedie, power 1.5",
    "spambase": "Ridge classifier, F2; RidgeClassifierCV; LDA; Gaussian NB; "
    "Bernoulli NB; Logistic regression; Logistic, liblinear; "
    "Logistic, L1; LinearSVC",
    "credit": "Nearest neighbours",
    "satimage": "Logistic regression",
}
UNSCALED = {
    "deliveries": "Lasso, alpha 0.1; Gamma",
    "doctor-visits": "Poisson",
    "credit": "Logistic regression; LinearSVC",
    "chess": "Categorical NB",
}
BACKWARD = {
    "deliveries": "Ridge; Lasso, alpha 0.1",
    "doctor-visits": "Poisson",
    "credit": "LDA; Logistic regression; LinearSVC",
}
FIFTY_COLUMNS = dict.fromkeys(
    ["sonar", "spambase"], "Ridge classifier; Logistic regression; Nearest neighbours"
)
QUICK = {"diabetes": "Ridge; Lasso, alpha 0.1", "cancer": "Gaussian NB"}
N_SAMPLED = 6  # subsets, from which scikit-learn's time is estimated


def run(report):
    report.text(
        "Whole `fit` calls of `SequentialFeatureSelector` with five folds, in CPU time "
        "on one thread, timed twice after compilation. Scoring is the estimator's own "
        "unless the row names another. *Real fits* counts the fits that the search "
        "still made. scikit-learn's selector calls `cross_val_score` for each subset, "
        f"so its time is estimated from that call on {N_SAMPLED} subsets, evenly "
        "spaced through the search. *Scores agree* tells whether those real scores lie "
        "within `score_error` of the reported ones. Text columns are made dummies and "
        "gaps filled with medians beforehand. The engines were profiled on most of "
        "these tables as they were written."
    )

    def section(text, plan, size, scaled=True):
        report.text(text)
        cases = each_case(report, plan, scaled)
        report.table(labels | compare(*case, size) for labels, *case in cases)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of convergence, and of liblinear's retirement
        size = 1 if report.quick else 4
        section(f"### Forward to {size} columns, behind a scaler", SCALED, size)
        if report.quick:
            return
        section("### Forward to 8 of about 60, behind a scaler", FIFTY_COLUMNS, 8)
        section("### Forward to 4, with no scaler", UNSCALED, 4, scaled=False)
        section("### Backward by 3, behind a scaler", BACKWARD, -3)
        report.text("### Forward to 10 of sparse word counts")
        report.table(
            {"Data": describe(data, X), "Estimator": type(model).__name__}
            | compare(Case(model), X, y, 10)
            for data, X, y in report.load_each(["reviews"])
            for model in (MultinomialNB(), ComplementNB(), BernoulliNB())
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


def compare(case, X, y, size):
    """Select so many columns or, for a negative size, drop so many."""
    ours = SequentialFeatureSelector(
        case.estimator,
        n_features_to_select=size % X.shape[1],
        direction="forward" if size > 0 else "backward",
        scoring=case.scoring,
    )
    results = ours.fit(X, y).cv_results_  # compiles, or loads compiled code
    fast = np.array([timed(ours.fit, X, y)[1] for _ in range(2)])
    n_subsets, slow, agree = len(results["features"]), 0.0, True
    for at in ((np.arange(N_SAMPLED) + 0.5) * n_subsets / N_SAMPLED).astype(int):
        kept = X[:, list(results["features"][at])]
        scores, seconds = timed(
            cross_val_score, case.estimator, kept, y, scoring=case.scoring
        )
        slow += seconds * n_subsets / N_SAMPLED
        gap = abs(scores.mean() - results["mean_test_score"][at])
        agree &= gap <= results["score_error"][at] + 1e-12
    return {
        "skfs, ms": spread(1000 * fast, 0),
        "Real fits": f"{ours.n_fits_:,}",
        "scikit-learn, estimated, s": f"{slow:,.1f}",
        "Times sooner": f"{slow / fast.mean():.{int(slow / fast.mean() < 20)}f}",
        "Scores agree": "yes" if agree else "NO",
    }
