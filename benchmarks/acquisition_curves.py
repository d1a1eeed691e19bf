"""Cost curves on six real sets, beside a fixed order."""

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks import _acquisition as common
from benchmarks._prices import TURNEY

TITLE = "Buying features: cost curves on real data"
ORDER = 63

SMALL = {"max_iter": 35, "learning_rate": 0.25, "l2_regularization": 5}
BOOSTING = HistGradientBoostingClassifier(**SMALL)
LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression())
RIDGE = make_pipeline(SimpleImputer(), StandardScaler(), Ridge())
ENCODED = make_pipeline(
    make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore"),
            make_column_selector(dtype_include="category"),
        ),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    ),
    LogisticRegression(),
)
SETS = {
    "pima": (LOGISTIC, "logistic regression, Turney's prices", [3, 10, 20, 30]),
    "heart": (ENCODED, "logistic regression, Turney's prices", [4, 30, 100, 200]),
    "splice": (BOOSTING, "boosting", [2, 3, 5, 8]),
    "satimage": (BOOSTING, "boosting", [2, 3, 5, 8]),
    "ames": (HistGradientBoostingRegressor(**SMALL), "boosting, R2", [2, 3, 5, 8]),
    "communities-crime": (RIDGE, "ridge, R2", [2, 3, 5, 8]),
}


def run(report):
    report.require("lightgbm")
    if report.quick:
        sets, seeds = [("diabetes", *load_diabetes(return_X_y=True))], [0]
    else:
        sets, seeds = report.load_each(list(SETS)), range(3)
    report.text(
        f"Test accuracy or R2 in percent. Each of {len(seeds)} seeds holds out another "
        "quarter of the rows. The target is a curve at or above the fixed order's. "
        f"{common.BASELINES} For regression it has no confidence to stop on. "
        f"{common.CURVES}"
    )
    for name, X, y in sets:
        estimator, about, costs = SETS.get(name, SETS["communities-crime"])
        stratify, pricing = "R2" not in about, TURNEY.get(name, {})
        trials = [
            common.Trial(
                estimator, *common.split(X, y, seed, stratify=stratify), seed, pricing
            )
            for seed in seeds
        ]
        report.text(f"**{name}** ({about}). {common.describe(trials)}")
        tradeoffs = np.geomspace(0.002, 0.3, 7)
        report.table(
            common.curve_table(trials, costs, n_prefixes=13, tradeoffs=tradeoffs)
        )
