"""What kind of target y is."""

from typing import Any

import numpy as np

# More classes than the first number need, on average, as many rows as the second.
# Real tasks lie well inside: Omniglot has 1,623 classes of 20 rows each.
_CLASS_LIMITS = ((100, 2), (1000, 10))


def survival_events(y: Any) -> np.ndarray | None:
    """Give the event flags if y is scikit-survival's (event, time) array; else None."""
    fields: tuple[str, ...] = getattr(getattr(y, "dtype", None), "names", None) or ()
    return y[fields[0]] if len(fields) == 2 and y.dtype[0].kind == "b" else None


def refuse_too_many_classes(y: Any) -> None:
    """Raise if a classifier's labels look like an id or an amount."""
    labels = np.asarray(y)
    if labels.ndim == 0 or labels.size != len(labels):
        return
    n_classes = len(set(labels.ravel().tolist()))
    for most, rows_each in _CLASS_LIMITS:
        if n_classes > most and len(labels) < rows_each * n_classes:
            raise ValueError(
                f"y has {n_classes:,} classes in {len(labels):,} rows, so it looks "
                f"like an id or a continuous amount. More than {most:,} classes need "
                f"{rows_each} rows each on average. Check that y is the right column, "
                "or use a regressor."
            )
