"""The planning networks, as a masked model."""

from dataclasses import dataclass

import numpy as np

from ...storage import record
from ..data import Inputs
from ..network import Batch, Network
from ..policy import States


@record("acquisition.Networks")
@dataclass(frozen=True, eq=False)
class Networks:
    """The mean output of some networks, plus an offset."""

    networks: list[Network]
    offset: np.ndarray

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        no_extra = np.empty((len(states), 0), np.float32)
        batch = Batch(inputs.encoded, states.rows, inputs.known(states), no_extra)
        total = sum(network.predict(batch).astype(float) for network in self.networks)
        return total / len(self.networks) + self.offset
