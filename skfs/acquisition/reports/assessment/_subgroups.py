"""A policy's results for each kind of row."""

from typing import Any

import numpy as np

from ...._checks import reject
from ....features import column_names, missing_mask, read_column
from ._outcomes import Judge, Outcome

# Of two classes that matter equally, one with less than this share is the one sought.
RARE_SHARE = 0.4


def read_subgroups(by: Any, X: Any) -> tuple[list[Any], np.ndarray]:
    """Give the values of ``by``, with None last for gaps, and each row's position."""
    names = column_names(X) or ()
    if isinstance(by, str) and by in names:
        values = read_column(X, names.index(by)).astype(object)
    elif np.shape(by) == (X.shape[0],):
        values = np.fromiter(by, dtype=object)
    else:
        shown = by if np.ndim(by) == 0 else f"the shape {np.shape(by)}"
        expected = f"the name of a column of X, or {X.shape[0]} labels, one a row"
        raise reject("by", shown, expected)
    values[missing_mask(values)] = None
    found = set(values.tolist())
    labels = sorted(found - {None}, key=lambda label: (isinstance(label, str), label))
    labels += [None] * (None in found)
    position = {label: at for at, label in enumerate(labels)}
    return labels, np.array([position[value] for value in values])


def recalled_classes(
    judge: Judge, stakes: dict[str, Any], min_recall: Any
) -> list[Any]:
    """Give the classes whose recall is reported: those that it matters most to find."""
    if judge.classes is None:
        return []
    if min_recall:
        return list(min_recall)
    table = stakes["error_costs"]
    misses = np.array(stakes["class_weights"]) if table is None else np.ptp(table, 1)
    if len(misses) == len(judge.classes) and np.ptp(misses) > 0:
        return judge.classes[misses > misses.min()].tolist()
    if len(judge.classes) == 2:
        first_is_rare = judge.mean(judge.y == judge.classes[0]) < RARE_SHARE
        return [judge.classes.tolist()[0 if first_is_rare else 1]]
    return judge.classes.tolist()


def subgroup_table(
    judge: Judge,
    outcome: Outcome,
    labels: list[Any],
    codes: np.ndarray,
    recalled: list[Any],
) -> dict[str, np.ndarray]:
    codes = codes[judge.rows]
    present, sizes = np.unique(codes, return_counts=True)
    parts = np.split(np.argsort(codes, kind="stable"), sizes.cumsum()[:-1])
    right = outcome.prediction == judge.y

    def recall(part: np.ndarray) -> Any:
        members = [part[judge.y[part] == label] for label in recalled]
        return np.mean(
            [judge.mean(right, own) for own in members if len(own)] or np.nan
        )

    table = {
        "group": np.fromiter((labels[code] for code in present), dtype=object),
        "n_rows": np.array([len(np.unique(judge.rows[part])) for part in parts]),
        "cost": np.array([judge.mean(outcome.cost, part) for part in parts]),
        "score": np.array([judge.score_of_part(outcome, part) for part in parts]),
        "loss": np.array([judge.mean(outcome.loss, part) for part in parts]),
    }
    if recalled:
        table["recall"] = np.array([recall(part) for part in parts])
    return table
