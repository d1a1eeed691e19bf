"""Checks that the tests of the three linear models share."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_selection import SequentialFeatureSelector as Reference

from skfs import SequentialFeatureSelector
from skfs.evaluation.exact._registry import find_model
from tests.evaluation.exact.differential import Case, random_batch


class SparseCase(Case):
    """The real estimator is fitted to a sparse matrix."""

    def _fit(self, train, columns):
        X = sparse.csr_matrix(self.X[:, columns][train])
        weight = None if self.weight is None else self.weight[train]
        return clone(self.estimator).fit(X, self.y[train], sample_weight=weight)


def model_of(case, fold=None):
    model = find_model(case.estimator)
    fold = case.fold() if fold is None else fold
    weighted = case.weight is not None
    model.check(case.estimator, case.scoring, weighted=weighted, sparse=fold.sparse)
    return model(case.estimator, case.scoring, fold)


def score_widths(case, sizes=(2, 6), seed=0, hard=False):
    """Assert that intervals around bases of these sizes hold the real scores."""
    model, n_columns = model_of(case), case.X.shape[1]
    batches = [random_batch(n_columns, size, seed + size, 1) for size in sizes]
    return np.concatenate([case.check_scores(model, *batch, hard) for batch in batches])


def select_like_sklearn(estimator, X, y, **params):
    """Assert that the exact engine picks scikit-learn's subset."""
    params = {"n_features_to_select": 3, "cv": 2, **params}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        ours = SequentialFeatureSelector(estimator, engine="exact", **params).fit(X, y)
        theirs = Reference(estimator, **params).fit(X, y)
    np.testing.assert_array_equal(ours.support_, theirs.support_)
    return ours
