import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skfs.evaluation.refit._distinct_rows import predict_distinct

rng = np.random.default_rng(0)
X = rng.integers(0, 3, (400, 3)).astype(float)
y = rng.integers(0, 3, 400)


def rows_asked(model, train, test):
    """Check the predictions, and count the rows that the model was asked about."""
    expected = model.fit(train, y[:200]).predict(test)
    predict, asked = model.predict, []
    model.predict = lambda rows: asked.append(rows.shape[0]) or predict(rows)
    np.testing.assert_array_equal(predict_distinct(model, test), expected)
    return sum(asked)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_a_tree_is_asked_once_for_equal_rows(container):
    for model in [
        KNeighborsClassifier(),
        KNeighborsRegressor(weights="distance", p=1),
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
    ]:
        assert rows_asked(model, container(X[:200]), container(X[200:])) == 27


def test_every_row_is_asked_where_its_company_could_matter():
    centre = FunctionTransformer(lambda rows: rows - rows.mean(axis=0))
    for model, data in [
        (KNeighborsClassifier(algorithm="brute"), X),
        (KNeighborsClassifier(100), X),
        (KNeighborsClassifier(), np.tile(X, 6)),
        (KNeighborsClassifier(), sparse.csr_matrix(X)),
        (make_pipeline(centre, KNeighborsClassifier()), X),
    ]:
        assert rows_asked(model, data[:200], data[200:]) == 200
