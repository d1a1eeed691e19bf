"""From a grown tree to the plain data that is all a ``PolicyTree`` needs."""

from typing import Any

import numpy as np

from ....features import read_column
from ...data import Cells
from .._stakes import stakes_of
from ._objective import Objective
from ._rows import Node
from ._schema import FORMAT, VERSION, Json, plain


def as_json(
    root: Node, objective: Objective, columns: np.ndarray, cells: Cells, policy: Any
) -> Json:
    """Describe the tree. Its tests number their columns by place in ``columns``."""
    agent, budget = policy._agent, policy._limits().budget
    layout, requirements = agent.layout, agent.requirements
    names = [n if isinstance(n, str) else f"x{n}" for n in layout.column_labels]
    asked = np.any([leaf.asked for leaf in root.leaves()], axis=0)
    used = sorted(layout.fixed.union(np.flatnonzero(asked).tolist()))
    groups = requirements.with_prerequisites(used).tolist()
    owner = layout.group_of_column()

    def places(members: Any) -> list[int]:
        return [at for at, group in enumerate(groups) if group in members]

    def kind(column: int) -> str:
        if column in cells.levels:
            return "label"
        return (
            "boolean" if read_column(cells.template, column).dtype == bool else "number"
        )

    def described(node: Node) -> Json:
        share = {"share": node.n_rows / root.n_rows}
        if not node.splits:
            return share | objective.answer(node.sums)
        ((test, yes, no),) = node.splits
        column, value = columns[test.column], test.value
        if isinstance(value, tuple):
            value = sorted(
                (plain(cells.levels[column][code]) for code in value), key=str
            )
        return share | {
            "buy": places(np.flatnonzero(yes.asked & ~node.asked)),
            "feature": groups.index(owner[column]),
            "column": names[column],
            "operator": test.operator,
            "value": value,
            "yes": described(yes),
            "no": described(no),
        }

    classes = getattr(policy, "classes_", None)
    return {
        "format": FORMAT,
        "version": VERSION,
        "columns": names,
        "named_columns": layout.column_names is not None,
        "integer_names": layout.integer_names,
        "classes": None if classes is None else [plain(label) for label in classes],
        "features": [
            {
                "name": layout.requests[group],
                "columns": {names[at]: kind(at) for at in layout.groups[group]},
                "price": 0.0 if group in layout.fixed else float(layout.costs[group]),
                "fixed": group in layout.fixed,
                "requires": places(requirements.direct.get(group, ())),
            }
            for group in groups
        ],
        "shared_costs": [
            {"name": plain(name), "price": float(price), "features": payers}
            for name, price, members in layout.shared_costs
            if (payers := places(members - layout.fixed))
        ],
        "missing_is_free": not agent.keeps_nan,
        "budget": None if budget == np.inf else budget,
        "stakes": stakes_of(policy),
        "root": described(root),
    }
