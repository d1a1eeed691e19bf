import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

from benchmarks._paper import paper_method, play_orders, play_policy, random_orders


def test_the_recipe_learns_and_its_episodes_replay_without_skfs():
    X, y = load_wine(return_X_y=True)
    X, y, X_test, y_test = X[::2], y[::2], X[1::2], y[1::2]
    bayes, costs = GaussianNB().fit(X, y), np.linspace(0.05, 0.2, 13)
    policy = paper_method(bayes, fill="mean", seed=0, costs=costs, max_iter=3).fit(X, y)
    learned = play_policy(policy, X_test, y_test)

    def replay(orders):
        setting = {"groups": np.arange(13)[:, None], "costs": costs, "fill": X.mean(0)}
        return play_orders(bayes, X_test, y_test, np.array(orders), **setting)

    bought = policy.acquire(X_test, y_test).order
    completed = [[*order, *(set(range(13)) - set(order))] for order in bought]
    assert replay(completed) == pytest.approx(learned)
    assert learned.cost < 0.75 * replay(random_orders(len(X_test), 13, 0)).cost
