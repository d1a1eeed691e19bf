"""A waiting episode as JSON. This is a stored format.

Version 1 is a dict with these keys. Groups go by their number in the layout.

- ``version``; ``model``, the fit's stamp; ``check``, a checksum of all the rest.
- ``limits``: budget, mean budget, reward and confidence, as text, since JSON has no
  infinity.
- ``held``: for each group in hand, ``[group, step, *cells]``. The step is -1 if it came
  free. A cell is null, a number, a label's position among those of ``fit``, or
  ``[type, text]`` for a label that ``fit`` never saw.
- ``skipped``: the groups asked for in vain. ``due``: the open ``[group, step]`` pairs.
- ``score``, ``rounds`` and ``stop``: as in ``States``.
"""

import datetime
import json
import math
from collections.abc import Mapping
from decimal import Decimal
from hashlib import blake2b
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..._checks import is_integer, reject
from ...features import within_budget
from ..policy import GIVEN, Agent, Stop, check_limits
from ._run import Run

STATE_VERSION = 1
_ROW = np.zeros(1, dtype=np.intp)
_MICROSECOND = datetime.timedelta(microseconds=1)

# For each type of label: its classes, the way to text, and the way back. The first
# match counts. Anything else comes back as its text, and so is still an unknown label.
_LABEL_TYPES: dict[str, tuple[Any, Any, Any]] = {
    "bool": (bool | np.bool_, str, "True".__eq__),
    "int": (Integral, str, int),
    "decimal": (Decimal, str, Decimal),
    "float": (Real, lambda number: repr(float(number)), float),
    "datetime": (
        datetime.datetime,
        datetime.datetime.isoformat,
        datetime.datetime.fromisoformat,
    ),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
    "duration": (
        datetime.timedelta,
        lambda duration: str(duration // _MICROSECOND),
        lambda text: int(text) * _MICROSECOND,
    ),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "str": (object, str, str),
}


def write_state(run: Run) -> dict[str, Any]:
    if run.limits is None:
        raise ValueError(
            "This episode was begun by an earlier release, which did not record its "
            "limits. Pickle it, or refit the estimator and start a new one."
        )
    states, groups = run.states, run.agent.layout.groups
    when, due = states.when[0].tolist(), run.due[0].tolist()
    state = {
        "version": STATE_VERSION,
        "model": f"{run.agent.stamp:x}",
        "limits": ["auto" if limit is None else repr(limit) for limit in run.limits],
        "held": [
            [group, step, *(_write_cell(run, column) for column in groups[group])]
            for group, step in enumerate(when)
            if step
        ],
        "skipped": np.flatnonzero(states.asked[0] & ~states.held[0]).tolist(),
        "due": [[group, step] for group, step in enumerate(due) if step],
        "score": repr(float(states.score[0])),
        "rounds": int(states.rounds[0]),
        "stop": Stop(states.stop[0]).name.lower(),
    }
    return {**state, "check": _checksum(state)}


def read_state(state: Any, agent: Agent) -> Run:
    """Rebuild the run. ``state`` may come from anywhere, so all of it is checked."""
    if not isinstance(state, Mapping):
        expected = "the dict from episode.state(); use json.loads on its text"
        raise reject("state", type(state).__name__, expected)
    version: Any = state.get("version")
    if is_integer(version) and version > STATE_VERSION:
        raise ValueError(
            f"This state has version {version}, and this skfs reads versions up to "
            f"{STATE_VERSION}. Upgrade skfs."
        )
    try:
        content = {key: value for key, value in state.items() if key != "check"}
        _require(state.get("check") == _checksum(content), "its checksum is wrong")
        if state["model"] == f"{agent.stamp:x}":
            return _rebuild(state, agent)
    except (
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise ValueError(
            f"This state is damaged, or is no episode's state: {error}. Pass what "
            "episode.state() gave, unchanged."
        ) from error
    raise ValueError(
        "This state comes from another model: another fit, or other prices. Resume it "
        "with the estimator that began it, or start a new episode."
    )


def _rebuild(state: Mapping[str, Any], agent: Agent) -> Run:
    budget, mean_budget, reward, confidence = state["limits"]
    limits = check_limits(
        float(budget),
        float(mean_budget),
        reward if reward == "auto" else float(reward),
        None if confidence == "inf" else float(confidence),
    )
    run, groups = Run.start(agent, limits, 1), agent.layout.groups
    states, last = run.states, np.iinfo(run.due.dtype).max // 2
    for group, step, *cells in state["held"]:
        group, step = _whole(group, 0, len(groups)), _whole(step, GIVEN, last)
        _require(step != 0 and not states.held[0, group], "a feature is held wrongly")
        pairs = zip(groups[group], cells, strict=True)
        run.hold(group, _ROW, np.array([[_read_cell(run, *p) for p in pairs]]), step)
    for group in state["skipped"]:
        states.asked[0, _whole(group, 0, len(groups))] = True
    for group, step in state["due"]:
        run.due[0, _whole(group, 0, len(groups))] = _whole(step, 1, last)
    states.score[0] = float(state["score"])
    states.rounds[0] = _whole(state["rounds"], 0, last)
    states.stop[0] = Stop[str(state["stop"]).upper()]

    going = states.stop[0] == Stop.GOING
    _require(going == run.due.any(), "its requests do not match its stop")
    _require(not run.due[states.asked].any(), "it asks for a feature twice")
    total = run.cost_with(run.due > 0)[0]
    _require(within_budget(total, limits.budget), "it is over its budget")
    return run


def _write_cell(run: Run, column: int) -> Any:
    value, fitted = float(run.inputs.cells.values[0, column]), run.agent.cells.levels
    if math.isnan(value):
        return None
    if column not in fitted:
        return value
    if value < len(fitted[column]):
        return int(value)
    label = run.inputs.cells.levels[column][int(value)]
    return next(
        [name, to_text(label)]
        for name, (kind, to_text, _) in _LABEL_TYPES.items()
        if isinstance(label, kind)
    )


def _read_cell(run: Run, column: int, cell: Any) -> float:
    cells = run.inputs.cells
    if cell is None:
        return np.nan
    if column not in cells.levels:
        return cells.convert(column, np.array([float(cell)]))[0]
    if not isinstance(cell, list):
        return _whole(cell, 0, len(run.agent.cells.levels[column]))
    kind, text = cell
    label = _LABEL_TYPES[kind][2](str(text))
    return cells.codes(column, np.fromiter([label], dtype=object))[0]


def _whole(value: Any, low: int, high: int) -> int:
    _require(value in range(low, high), f"{value!r} is out of range")
    return int(value)


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _checksum(content: Mapping[str, Any]) -> str:
    # Other languages and databases reorder keys, and write 1.0 as 1 and -0.0 as 0.
    def number(text: str) -> float:
        return float(text) + 0.0

    plain = json.loads(json.dumps(content), parse_int=number, parse_float=number)
    text = json.dumps(plain, sort_keys=True)
    return blake2b(text.encode(), digest_size=8).hexdigest()
