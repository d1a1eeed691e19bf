"""From the classifier's arguments about errors to its task."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from ..._checks import check_number, reject
from ...features import is_frame, missing_mask
from ._task import Classification

# What a score asks of the loss: how far it evens out the classes, as a power of their
# shares, and whether it cares about probabilities near 0 and 1.
SCORE_LOSSES = {
    "roc_auc": (1.0, True),
    "average_precision": (0.5, True),
    "log_loss": (0.0, True),
    "balanced_accuracy": (1.0, False),
}


def classification_task(
    classes: np.ndarray,
    counts: np.ndarray,
    *,
    class_weight: Any,
    error_costs: Any,
    abstain_cost: Any,
    min_recall: Any,
    scoring: Any,
) -> Classification:
    """Check the stakes. ``counts`` has the total sample weight of each class."""
    _refuse_conflicts(class_weight, error_costs, abstain_cost, min_recall)
    weights = _class_weights(class_weight, classes, counts)
    if np.count_nonzero(counts * weights) < 2:
        raise ValueError(
            "y has only one class with any weight, so no feature is worth buying. "
            "Give rows of at least 2 classes."
        )
    prior = counts * weights / (counts @ weights)
    if error_costs is None:
        recall = None if min_recall is None else _recalls(min_recall, classes)
        emphasis, logarithmic = _loss_for(scoring, prior)
        return Classification(
            classes, prior, weights, emphasis, logarithmic, min_recall=recall
        )
    table = _cost_table(error_costs, classes)
    regrets = (table - table.min(axis=1, keepdims=True)).sum(axis=1)
    emphasis = np.maximum(regrets / (regrets.max() or 1.0), 1e-6)
    # Abstaining moves the turning points toward 0 and 1, where Brier loss is flat.
    abstains = abstain_cost is not None
    abstain_cost = float(abstain_cost) if abstains else None
    return Classification(
        classes, prior, weights, emphasis, abstains, table, abstain_cost
    )


def refuse_missing_labels(y: Any) -> None:
    """Name the first row of a text, boolean or nullable y that has no value."""
    labels = np.asarray(y) if hasattr(y, "dtype") else np.array(y, dtype=object)
    if labels.ndim == 0 or labels.dtype.kind not in "Of":
        return
    gaps = np.flatnonzero(missing_mask(labels.ravel()))
    if len(gaps):
        raise ValueError(
            f"Input y contains NaN or another missing value, at position {gaps[0]} "
            f"({len(gaps)} in all). Drop those rows, or give them a value."
        )


def _refuse_conflicts(
    class_weight: Any, error_costs: Any, abstain_cost: Any, min_recall: Any
) -> None:
    check_number("abstain_cost", abstain_cost, low=0, optional=True)
    if error_costs is None and abstain_cost is not None:
        raise ValueError(
            f"abstain_cost={abstain_cost!r} needs error_costs, to weigh handing a row "
            "over against getting it wrong. Give both, or neither."
        )
    for name, value in ("class_weight", class_weight), ("min_recall", min_recall):
        if error_costs is not None and value is not None:
            raise ValueError(
                f"error_costs and {name}={value!r} both say how much each class "
                "matters. Give only one of them."
            )


def _loss_for(scoring: Any, prior: np.ndarray) -> tuple[np.ndarray, bool]:
    """Match a scorer's name, or the metric that a scorer object prints."""
    name = scoring if isinstance(scoring, str) else repr(scoring)
    power, logarithmic = next(
        (loss for key, loss in SCORE_LOSSES.items() if key in name), (0.0, False)
    )
    return np.where(prior > 0, prior, 1.0) ** -power, logarithmic


def _class_weights(given: Any, classes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    if isinstance(given, str) and given == "balanced":
        even = counts.sum() / np.count_nonzero(counts)
        return even / np.where(counts > 0, counts, even)
    if given is None or isinstance(given, dict):
        weights = compute_class_weight(given, classes=classes, y=classes)
        if np.isfinite(weights).all() and weights.min() >= 0:
            return weights
    expected = "None, 'balanced' or a dict of finite weights that are not negative"
    raise reject("class_weight", given, expected)


def _positions(name: str, labels: Any, classes: np.ndarray, every: bool) -> list[int]:
    """Find ``labels`` among the classes; with ``every``, each must be there once."""
    labels, known = list(labels), classes.tolist()
    if unknown := [label for label in labels if label not in known]:
        raise ValueError(
            f"{name} has {unknown}, which are not among y's classes {known}."
        )
    if every and (len(labels) != len(known) or any(k not in labels for k in known)):
        raise ValueError(
            f"{name} has entries for {labels}, but needs one for each of the classes "
            f"{known}."
        )
    return [known.index(label) for label in labels]


def _cost_table(given: Any, classes: np.ndarray) -> np.ndarray:
    """Give the cost of each true class (row) and predicted class (column)."""
    size = len(classes)
    expected = (
        f"a dict from each class to the cost of getting it wrong, or a {size} x {size} "
        "table of true by predicted class, in finite numbers that are not negative"
    )
    rows = columns = list(range(size))
    by_class = hasattr(given, "items") and not is_frame(given)
    if by_class:
        rows = _positions("error_costs", given.keys(), classes, every=True)
    elif is_frame(given):
        rows, columns = _axes(given, classes)
    try:
        values: Any = [cost for _, cost in given.items()] if by_class else given
        values = values.to_numpy() if is_frame(values) else values
        values = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise reject("error_costs", given, expected) from None
    shape = (size,) if by_class else (size, size)
    if values.shape != shape or not (np.isfinite(values) & (values >= 0)).all():
        raise reject("error_costs", given, expected)
    table = np.empty((size, size))
    table[np.ix_(rows, columns)] = values[:, None] if by_class else values
    return table * (1 - np.eye(size)) if by_class else table


def _axes(frame: Any, classes: np.ndarray) -> tuple[list[int], list[int]]:
    """Place a frame's rows and columns. An axis without labels follows the other."""
    numbering, known = list(range(len(classes))), classes.tolist()
    spelled = {str(label): label for label in known}

    def place(labels: list[Any]) -> list[int] | None:
        if labels == [f"column_{at}" for at in numbering]:  # polars's own
            return None
        if labels == numbering and set(numbering) != set(known):  # pandas's own
            return None
        labels = [
            label if label in known else spelled.get(label, label) for label in labels
        ]
        return _positions("error_costs", labels, classes, every=True)

    rows = place(list(frame.index)) if hasattr(frame, "index") else None
    columns = place(list(frame.columns))
    numbered = any(hasattr(axis, "step") for axis in getattr(frame, "axes", ()))
    if numbered and rows and columns and rows != columns:
        raise ValueError(
            f"error_costs has the rows {list(frame.index)} and the columns "
            f"{list(frame.columns)}, one of which is pandas's own numbering, and may "
            "not mean the classes. Label both with lists, or give them one order."
        )
    return rows or columns or numbering, columns or rows or numbering


def _recalls(given: Any, classes: np.ndarray) -> np.ndarray:
    if not isinstance(given, Mapping) or not given:
        raise reject("min_recall", given, "a dict such as {'fraud': 0.9}")
    for label, share in given.items():
        check_number(f"min_recall[{label!r}]", share, low=0, high=1, ends="[]")
    shares = np.zeros(len(classes))
    shares[_positions("min_recall", given, classes, every=False)] = list(given.values())
    return shares
