import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from skfs import ProbabilisticWrapperSelector
from skfs.search import Search
from tests.selectors.common import Spy, chosen, planted


class Halving(Search):
    """A race written from public calls alone."""

    def needs(self):
        return set()

    def run(self, evaluator, space):
        samples, current = evaluator.samples(), space.start
        while candidates := space.additions(current):
            losses = np.empty((len(candidates), 0))
            for block in samples.blocks(np.random.RandomState(0)):
                losses = np.hstack([losses, samples.draw(candidates, block)])
                better = np.argsort(losses.mean(axis=1))[: (len(candidates) + 1) // 2]
                candidates, losses = [candidates[at] for at in better], losses[better]
            assert losses.shape[1] == samples.total
            current = evaluator.best(candidates)
            evaluator.move_to(current)
        return current


@pytest.mark.parametrize("scoring", ["neg_mean_squared_error", "neg_max_error"])
def test_a_users_race_saves_fits_and_reports_real_scores(scoring):
    X, y = planted(100, 8)
    selector = ProbabilisticWrapperSelector(
        Spy(), search=Halving(), n_features_to_select=2, scoring=scoring
    )
    assert chosen(selector.fit(X, y)) == ["x0", "x1"]
    assert selector.n_fits_ == (8 + 4 + 2 + 1 + 1) + (7 + 4 + 2 + 1 + 1)
    expected = cross_val_score(Spy(), X[["x0", "x1"]], y, scoring=scoring).mean()
    assert selector.best_score_ == pytest.approx(expected)
