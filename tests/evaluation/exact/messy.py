"""A small frame with every kind of column, and problems built without a selector."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import check_scoring
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skfs.evaluation._problem import Problem, Split
from skfs.features import FeatureLayout, column_names

NUMBERS = ["size", "gappy", "count", "flag"]
WORDS = ["town", "grade", "rare"]
SPLIT = Split(np.arange(60), np.arange(60, 80))


def messy_frame(seed=0):
    """Make 80 rows. The last has a level of ``rare`` that no other has."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.lognormal(size=80),
            "town": rng.choice(list("abcde"), 80),
            "gappy": rng.uniform(1, 9, 80),
            "grade": rng.choice(["low", "mid", "top"], 80),
            "count": rng.integers(1, 5, 80),
            "rare": [*rng.choice(["x", "y"], 79), "z"],
            "flag": rng.random(80) < 0.5,
        },
        index=rng.permutation(80),
    )
    y = np.log(X["size"]) + 2 * (X["town"] < "c") + X["gappy"] / 3 + rng.normal(size=80)
    for name in ("gappy", "grade"):
        X[name] = X[name].mask(rng.random(80) < 0.15)
    return X, y.to_numpy()


def to_polars(X):
    cells = X.astype(object).where(X.notna(), None)
    frame = pl.DataFrame(cells.to_dict("list"))
    try:
        make_column_transformer(("drop", list(X))).fit(frame)
    except AttributeError:
        pytest.skip("this scikit-learn is too old for this polars")
    return frame


def usual_preprocessing(sparse=False, **encoder_options):
    encoder_options.setdefault("handle_unknown", "ignore")
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMBERS),
        (OneHotEncoder(sparse_output=sparse, **encoder_options), WORDS),
    )


def make_problem(estimator, X, y, scoring=None, **options):
    n = X.shape[1]
    labels = tuple(range(n))
    groups = tuple((j,) for j in labels)
    layout = FeatureLayout(n, column_names(X), groups, labels, labels, np.ones(n))
    scorer = check_scoring(estimator, scoring)
    return Problem(estimator, X, y, layout, scoring, scorer, **options)
