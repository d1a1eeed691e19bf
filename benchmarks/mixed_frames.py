"""Exact engines against refitting, behind imputers and encoders."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks._format import spread
from benchmarks._timing import timed
from skfs import SequentialFeatureSelector

TITLE = "A frame with strings and gaps"


def ridge_pipeline(X, sparse):
    numbers = list(X.select_dtypes("number"))
    words = [name for name in X if name not in numbers]
    encode = OneHotEncoder(handle_unknown="ignore", sparse_output=sparse)
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), encode), words),
    )
    return make_pipeline(prepare, Ridge())


def run(report):
    if report.quick:
        X, y = load_diabetes(return_X_y=True, as_frame=True)
        X = X[["sex", "bmi", "s5"]].assign(sex=np.where(X["sex"] > 0, "a", "b"))
        size = 2
    else:
        (X, y), size = report.load("ames"), 10
    report.text(
        f"The Ames house prices: {X.shape[0]:,} rows and {X.shape[1]} columns, "
        f"{X.select_dtypes(exclude='number').shape[1]} of them strings. Numbers are "
        "imputed and scaled, strings imputed and one-hot encoded, and ridge regression "
        f"follows. Forward selection to {size} columns, with five folds. The refit "
        "engine is timed once; the exact engine, once compiled, three times before "
        "and three times after.\n\n"
        "With the encoder's default sparse output, `Ridge` stops its solver early. The "
        "exact engine has to allow for that, so it may refit more close candidates."
    )
    report.table(
        {"One-hot output": label, **compare(ridge_pipeline(X, sparse), X, y, size)}
        for sparse, label in ((False, "dense"), (True, "sparse (the default)"))
    )
    if not report.quick:
        many_levels(report)


def many_levels(report):
    report.text(
        "### Columns of many levels\n\nGenerated data: 4,000 rows and 26 columns, of "
        "which some are strings with 100 levels and the others numbers. Four of the "
        "strings make the target. The same pipeline with sparse output, forward to 5; "
        "the exact engine is timed once before the refit engine and once after."
    )
    rows = []
    for n_words in (6, 25):
        X, y = generate(n_words)
        cells = compare(ridge_pipeline(X, sparse=True), X, y, 5, repeats=1)
        rows.append({"Columns of strings": n_words, **cells})
    report.table(rows)


def generate(n_words, n_rows=4000, n_columns=26, n_levels=100):
    rng = np.random.default_rng(0)
    codes = rng.integers(n_levels, size=(n_words, n_rows))
    words = {f"word{j}": column.astype(str) for j, column in enumerate(codes)}
    numbers = {f"x{j}": rng.normal(size=n_rows) for j in range(n_columns - n_words)}
    y = sum((1 - j / 8) * rng.normal(size=n_levels)[codes[j]] for j in range(4))
    return pd.DataFrame(words | numbers), y + rng.normal(size=n_rows)


def compare(pipeline, X, y, size, repeats=3):
    refit, exact = (
        SequentialFeatureSelector(pipeline, n_features_to_select=size, engine=engine)
        for engine in ("refit", "exact")
    )
    exact.fit(X, y)
    before = [timed(exact.fit, X, y)[1] for _ in range(repeats)]
    slow = timed(refit.fit, X, y)[1]
    fast = np.array(before + [timed(exact.fit, X, y)[1] for _ in range(repeats)])
    return {
        "Refit engine, s": f"{slow:.1f}",
        "Exact engine, s": spread(fast, digits=2),
        "Times faster": spread(slow / fast, digits=0),
        "Real fits": f"{refit.n_fits_:,} against {exact.n_fits_:,}",
        "Same subset": "yes" if (refit.support_ == exact.support_).all() else "NO",
    }
