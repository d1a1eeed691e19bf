"""Plain models of fixed subsets, mixed with the model that is trained on masks."""

from dataclasses import dataclass

import numpy as np

from skfs.acquisition.masking._plain import PlainMix
from skfs.acquisition.policy import States


@dataclass
class Adding:
    """A model whose output is the sum of the values of the groups held."""

    values: list
    subsets: np.ndarray = None

    def output(self, inputs, states):
        return (states.held @ np.array(self.values, dtype=float))[:, None]


def test_a_row_is_corrected_by_the_largest_subset_that_it_mostly_consists_of():
    subsets = np.array([[1, 0, 0, 0], [1, 1, 0, 0]], dtype=bool)
    masked, plain = Adding([1, 2, 4, 8]), Adding([100, 200, 0, 0], subsets)
    mix = PlainMix(masked, plain, np.array([1, 0.5]), np.ones(4, dtype=bool))
    expected = {
        (1, 0, 0, 0): 100,
        (1, 1, 0, 0): (3 + 300) / 2,
        (1, 1, 1, 0): 7 + (300 - 3) / 2,
        (1, 1, 1, 1): 15,  # the subset is too small a part of it
        (0, 1, 0, 0): 2,
    }
    states = States.empty(np.arange(len(expected)), 4, np.zeros(1))
    states.when[:] = states.asked[:] = np.array(list(expected), dtype=bool)
    assert mix.output(None, states)[:, 0].tolist() == list(expected.values())
