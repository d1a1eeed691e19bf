"""Buying policies that were stored in format 1.

Their prediction code is kept here as it was released, private terms and all. Do not
improve it: any change would change the answers of stored models.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ...acquisition import Acquisition, Episode, SequentialFeatureClassifier
from ...acquisition.data import Inputs
from ...acquisition.policy import DONE, Stop
from ...acquisition.serving import Run, ServingMixin
from . import _classes

_GONE = (
    "beliefs cells encoding episode fetching limits models network policy run scorers "
    "states tasks values"
)
# From each module that format 1 names to the one that now has its classes.
MOVED = {f"skfs.acquisition._{name}": _classes.__name__ for name in _GONE.split()}

_NEW_ARGUMENTS = {"blend": False, "requires": None, "max_rounds": None, "narrow": None}
_NEW_STAKES = {"error_costs": None, "abstain_cost": None, "min_recall": None}


def migrate(loaded: Any) -> None:
    """Bring a format-1 object of acquisition up to date; leave any other alone."""
    if isinstance(loaded, ServingMixin):
        classifies = isinstance(loaded, SequentialFeatureClassifier)
        for name, value in (
            _NEW_ARGUMENTS | (_NEW_STAKES if classifies else {})
        ).items():
            vars(loaded).setdefault(name, value)
        if hasattr(loaded, "_agent"):
            loaded._remember_settings()
    elif isinstance(loaded, Episode):
        loaded._run = _converted(loaded._run)
    elif isinstance(loaded, Acquisition):
        loaded.abstained = np.zeros(len(loaded.cost), dtype=bool)
        if loaded._unfinished is not None:
            loaded._unfinished = _converted(loaded._unfinished)


def _converted(old: Any) -> Run:
    _, states = old.agent.start(old.plan, len(old.requests))
    for name in ("when", "asked", "spent", "belief"):
        getattr(states, name)[:] = getattr(old.states, name)
    states.score[:] = old.urges
    waiting = old.requests != DONE
    stops = old.agent.stops(old.plan, states)
    states.stop[:] = np.where(waiting | old.undecided, Stop.GOING, stops)
    inputs, due = Inputs(replace(old.cells), old.encoded), np.zeros_like(states.when)
    run = Run(old.agent, None, old.plan, inputs, states, due)
    run.request(np.flatnonzero(waiting), old.requests[waiting])
    return run
