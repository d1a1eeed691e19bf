"""Bringing a public object that has been given format-1 state up to date."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...acquisition import Acquisition, Episode
from ...acquisition.data import Inputs
from ...acquisition.policy import DONE, Stop
from ...acquisition.serving import Run, ServingMixin


def migrate(loaded: Any) -> None:
    if isinstance(loaded, ServingMixin) and hasattr(loaded, "_agent"):
        loaded._remember_settings()
    elif hasattr(loaded, "n_features_to_select"):
        vars(loaded).update(screen=None, _start_score=np.nan)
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
