import numpy as np
import pytest

from skfs.search.racing._bounds import (
    GUARANTEED,
    BoundSettings,
    keep_racing,
    log_capital,
)

N_ROWS, DELTA = 1000, 0.1
LOOKS = list(range(20, N_ROWS, 70))


def test_the_capital_of_a_known_sequence():
    gaps = np.array([[1.0, 0, 1, 1, -1, 1]])
    expected = [1, 1.03126163, 1.73104631, 3.25471499, 1.11744584, 1.84774912]
    np.testing.assert_allclose(np.exp(log_capital(gaps, 0.0, 20))[0], expected)


def simulate(bound, errors, n_races, margin=0.0):
    """Race candidates that err on so many rows; give who is left after each race."""
    rng = np.random.default_rng(0)
    losses = np.array([rng.permutation(N_ROWS) < count for count in errors], float)
    terms = BoundSettings(DELTA, N_ROWS, 1.0, len(LOOKS))
    left = np.zeros((n_races, len(errors)), dtype=bool)
    for survivors in left:
        shuffled, alive = losses[:, rng.permutation(N_ROWS)], np.arange(len(errors))
        for seen in LOOKS:
            known = shuffled[alive, :seen]
            leader = known.mean(axis=1).argmin()
            alive = alive[keep_racing(bound, known, leader, margin, terms, len(errors))]
            if len(alive) == 1:
                break
        survivors[alive] = True
    return left


@pytest.mark.parametrize("bound", GUARANTEED)
def test_valid_bounds_keep_the_true_winner_and_still_decide(bound):
    left = simulate(bound, [100, 101, 101, 102, 900], n_races=120)
    assert 1 - left[:, 0].mean() <= DELTA
    assert not left[:, -1].any()


def test_the_simulation_can_tell_an_invalid_bound():
    left = simulate("brace", [100, 101, 101, 102, 900], n_races=120)
    assert 1 - left[:, 0].mean() > DELTA


def test_the_margin_ends_a_race_among_equals():
    assert simulate("betting", [100, 100], 20, margin=0.1).sum(axis=1).max() == 1
    assert simulate("betting", [100, 100], 20).sum(axis=1).mean() > 1.8
