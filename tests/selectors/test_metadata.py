import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

from skfs import SequentialFeatureSelector


@pytest.mark.parametrize("piped", [False, True])
def test_groups_reach_an_estimator_that_splits_by_them(piped):
    X = np.random.default_rng(0).normal(size=(60, 2))
    search = GridSearchCV(Ridge(), {"alpha": [1.0]}, cv=GroupKFold(2))
    selector = SequentialFeatureSelector(
        make_pipeline(search) if piped else search, cv=2, refit=True
    ).fit(X, X[:, 1], groups=np.arange(60) // 5)
    assert selector.get_support().tolist() == [False, True]
