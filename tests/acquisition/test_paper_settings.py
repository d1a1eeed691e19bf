"""The method of Rückstieß et al. (2011), as settings."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeRegressor

from skfs.lwpr import LWPRRegressor
from tests.acquisition.problems import fading, quick

PAPER = {"stopping": "oracle", "observation": "belief", "fill": "mean", "reward": 1}


@pytest.mark.parametrize("fill", ["mean", "zero"])
def test_a_frozen_model_is_used_as_it_is(fill):
    X, y = fading()
    pretrained = LogisticRegression().fit(*fading(seed=3))
    before = pretrained.coef_.copy()
    result = (
        quick(FrozenEstimator(pretrained), fill=fill, budget=2).fit(X, y).acquire(X)
    )
    filled = np.where(result.mask, X, X.mean(axis=0) if fill == "mean" else 0)
    np.testing.assert_allclose(result.proba, pretrained.predict_proba(filled))
    np.testing.assert_array_equal(pretrained.coef_, before)


@pytest.mark.parametrize("q_estimator", [None, LWPRRegressor()])
def test_episodes_end_at_the_first_right_answer_and_get_shorter(q_estimator):
    X, y = fading(150)
    X[:, 2:] = np.random.default_rng(0).normal(size=(150, 3))
    X = X[:, ::-1]
    pretrained = GaussianNB().fit(X, y)
    model = quick(
        FrozenEstimator(pretrained), costs=[0.1] * 5, q_estimator=q_estimator, **PAPER
    )
    result = model.set_params(max_iter=3).fit(X, y).acquire(X, y)
    for row, label, order in zip(X[:40], y, result.order, strict=False):
        filled = [
            np.where(np.isin(range(5), order[:n]), row, X.mean(axis=0))
            for n in range(1, len(order) + 1)
        ]
        right = pretrained.predict(filled) == label
        assert not right[:-1].any()
        assert right[-1] or len(order) == 5
    history = model.history_
    assert model.policy_ == "multi_step"
    assert result.order[0][0] in (3, 4)
    assert result.cost.mean() < history["mean_cost"][0]
    np.testing.assert_allclose(
        history["mean_return"], history["mean_score"] - 0.1 * history["mean_length"]
    )
    assert model.score(X, y) > 0.75  # without labels it stops on confidence


@pytest.mark.parametrize("estimator", [GaussianNB(), RidgeClassifier()])
def test_the_belief_is_the_only_observation(estimator):
    X, y = fading(100)
    inputs = []

    class Spy(DecisionTreeRegressor):
        def fit(self, X, y):
            inputs.append(X)
            return super().fit(X, y)

    quick(FrozenEstimator(estimator.fit(X, y)), q_estimator=Spy(), **PAPER).fit(X, y)
    seen = np.concatenate(inputs)
    assert seen.shape[1] == 2
    one_of_k = set(seen.ravel()) == {0, 1}
    assert one_of_k == isinstance(estimator, RidgeClassifier)


class LastOnly(ClassifierMixin, BaseEstimator):
    """A classifier whose memory holds just the latest purchase."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba_sequence(self, X, order):
        rows = np.arange(len(X))
        latest = order[rows, (order >= 0).sum(axis=1) - 1]
        second = 1 / (1 + np.exp(0.6 - X[rows, latest]))
        return np.column_stack([1 - second, second])


@pytest.mark.parametrize("frozen", [False, True])
def test_a_classifier_with_memory_gets_the_order_bought(frozen):
    X, y = fading()
    estimator = FrozenEstimator(LastOnly().fit(X, y)) if frozen else LastOnly()
    result = quick(estimator, **PAPER).fit(X, y).acquire(X, y)
    latest = [order[-1] for order in result.order]
    assert len(set(latest)) > 2
    np.testing.assert_array_equal(result.prediction, X[np.arange(300), latest] > 0.6)
