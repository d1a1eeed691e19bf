"""The learners, on a problem whose values are known exactly."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from skfs.acquisition.data import Inputs, fit_encoder
from skfs.acquisition.policy import Policy, Prices, Simulator
from skfs.acquisition.training._fitted_q import FittedQ
from skfs.acquisition.training._learner import LearnerSettings
from skfs.acquisition.training._order import with_order
from skfs.acquisition.training._paper import PaperFittedQ
from tests.acquisition.problems import quick

# The class is x0 xor x1, and x2 is noise.
X = np.tile(list(product([0.0, 1.0], repeat=3)), (50, 1))
Y = (X[:, 0] != X[:, 1]).astype(int)


class Bayes:
    def predict(self, inputs, states):
        known = states.held[:, :2].all(axis=1, keepdims=True)
        return np.where(known, np.eye(2)[Y[states.rows]], 0.5)


def learn(kind, q_estimator=None, discount=1.0):
    """Give Q with nothing held, and with x0."""
    rng, groups = np.random.default_rng(0), np.arange(3)
    data = quick()._training_set(X, Y, None, None, {}, rng)
    encoder = fit_encoder(data.cells, data.layout, groups, data.usable)
    inputs = Inputs(data.cells, encoder.transform(X))
    learner = kind(data, encoder, LearnerSettings(q_estimator, discount, 10, True), rng)
    prices = Prices.of(data.layout, data.requirements, groups, learner.n_allowances)
    policy = Policy(data.task, prices, "full", encoder.spans, groups, groups)
    policy = with_order(policy, groups, np.empty(0))
    shared = data.layout, data.requirements, data.task.prior, inputs
    simulator = Simulator(*shared, data.available, data.opening, Bayes())
    for _ in range(8):
        policy = learner.round(simulator, policy, 1.0)
    policy = replace(learner.finish(simulator, policy), first_values=None)
    empty = simulator.start(np.arange(8))
    begun = simulator.after(empty, np.arange(8), np.zeros(8, dtype=int))
    return [policy.values(s, policy.observe(inputs, s), True) for s in (empty, begun)]


@pytest.mark.parametrize("q_estimator", [None, DecisionTreeRegressor()])
def test_gains_are_learned_and_passed_back_within_the_allowance(q_estimator):
    empty, begun = (q.mean(axis=0) for q in learn(FittedQ, q_estimator))
    assert begun[0, 1:] == pytest.approx([1, 0], abs=0.15)
    assert empty[0] == pytest.approx([0, 0, 0], abs=0.15)
    assert empty[1] == pytest.approx([1, 1, 0], abs=0.2)  # one more purchase
    assert empty[2, 2] > 0.5  # two more make up for the noise


def test_with_no_discount_only_the_next_gain_is_learned():
    empty, _ = learn(FittedQ, discount=0)
    assert empty.shape[1] == 1


def test_the_papers_values_are_the_further_costs_to_a_right_answer():
    # A tie says class 0, so half the rows are right after any first purchase. The
    # rest need one more after x0 or x1, and two after x2.
    empty, _ = learn(PaperFittedQ, DecisionTreeRegressor())
    assert empty[0, 0] == pytest.approx([-0.5, -0.5, -1], abs=0.1)
