"""Buying policies of format 2 as data in format 3: from stored dicts to stored dicts.

Each class of rule became a setting of one formula, and each rule that served some
hard budgets became a strategy for them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..acquisition.policy import KINDS, Agent, Limits, Strategy
from ._pickling import map_members, record

Stored = dict[str, Any]

_RULES: dict[str, Stored] = {
    "FixedOrder": {"pull": np.inf},
    "OneStep": {},
    "Guided": {"pull": 0.5},
    "LookAhead": {"ahead": True},
    "BudgetPlan": {"ahead": True, "per_cost": False, "own": 0.5},
    "PaperReturn": {"per_cost": False, "charge": 1.0},
}
_STOPS = {
    "Doubt": "doubt",
    "Uncertainty": "uncertainty",
    "BestRate": "rate",
    "SameSpend": "spend",
    "ExpectedGain": "gain",
}
_LAST_DIGIT = 1e-9  # budgets are rounded to this


def upgrade(value: Any) -> Any:
    """Give stored state of format 2 in format 3."""
    value = map_members(upgrade, value)
    if type(value) is not dict or "_record" not in value:
        return value
    name = value["_record"].removeprefix("acquisition.")
    if "telling" in value:
        value["informative_gaps"] = value.pop("telling")
    if name in _RULES:
        return _stored("Rule", **_RULES[name])
    if name in _STOPS:
        return value | _stored("Stopping", measure=_STOPS[name])
    if name in ("Agent", "PanelAgent"):
        return _agent(value)
    if name == "run" and value["plan"]["_record"] == "acquisition.Plan":
        return value | {"plan": _plan(value["plan"], value["agent"])}
    return value


def _stored(name: str, /, **fields: Any) -> Stored:
    return {"_record": f"acquisition.{name}", **fields}


def _agent(agent: Stored) -> Stored:
    policy, curve, wider = (
        agent.pop("policy"),
        agent.pop("curve"),
        agent.pop("wider", []),
    )
    policy["step_penalty"], policy["panels"] = (
        policy.pop("wear"),
        agent.pop("panels", None),
    )
    paths = {name: agent.pop(name) for name in ("paths", "recall_paths")}
    main = _stored("Strategy", name="learned", policy=policy, curve=curve, **paths)
    agent |= _stored("Agent", strategies=[main])
    if curve is None:
        return agent
    policy["rule"], rules = curve.pop("rule"), curve.pop("budget_rules")
    main |= {"serves": KINDS, "scores": curve["merits"]}
    main |= {"budgets": np.zeros(1), "budget_scores": np.zeros(1)}

    # A rule served the budgets that were nearer to its own than to another's.
    keys, reach = np.array(sorted(rules)), curve.pop("budget_reach")
    ends = np.append((keys[1:] + keys[:-1]) / 2, reach * keys[-1:]) + _LAST_DIGIT
    for key, low, high in zip(keys, [0, *ends], ends, strict=False):
        served = {"serves": ("budget",), "budgets": np.array([0, low, high])}
        served |= {"budget_scores": np.array([-np.inf, 1, -np.inf])}
        agent["strategies"].append(
            main | served | {"policy": policy | {"rule": rules[key]}}
        )
    if wider:
        agent["strategies"] += [other["strategies"][0] for _, other in wider]
        agent |= {"_record": "format 2 widths", "starts": [start for start, _ in wider]}
    return agent


def _plan(plan: Stored, agent: Stored) -> Stored:
    rule, level = plan.pop("rule"), plan.pop("level")
    rules = [one["policy"].get("rule", rule) for one in agent["strategies"]]
    return plan | {"strategy": level or rules.index(rule)}


@record("format 2 widths")
@dataclass(frozen=True, eq=False)
class WidthsByCost(Agent):
    """Panels of several widths, each used from a mean cost on, in mean prices."""

    starts: list[float]

    def choose_strategy(self, limits: Limits) -> int:
        strategies = self.strategies
        if min(limits.budget, limits.mean_budget) == np.inf:
            return int(np.argmax([_net_merit(one, limits) for one in strategies]))
        cost = round(strategies[0].mean_cost(limits) / strategies[0].curve.unit, 9)
        for at, start in reversed(list(enumerate(self.starts, 1))):
            # After a rise in price, its first panel alone may be over the mean budget.
            if start <= cost and strategies[at].plan(at, limits).threshold < np.inf:
                return at
        return 0


def _net_merit(strategy: Strategy, limits: Limits) -> float:
    curve = strategy.curve
    point = -1 if (found := curve.point(limits)) is None else found
    outlay = curve.outlays[point] * curve.unit
    return float(curve.merits[point] - outlay / (limits.reward or np.inf))
