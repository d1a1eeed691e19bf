"""The weights that a linear classifier gives its training rows."""

from inspect import signature
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight, compute_sample_weight

from ..._protocol import Declined, Fold

# The argument came with the release in which LogisticRegression began to pass it.
_BALANCES_WEIGHTS = "sample_weight" in signature(compute_class_weight).parameters


def training_weights(
    estimator: Any, fold: Fold, *, balance_weights: bool
) -> np.ndarray | None:
    """Multiply the fold's weights by the estimator's ``class_weight``.

    ``balance_weights`` says whether "balanced" goes by each class's total weight
    in some versions of scikit-learn, rather than always by its number of rows.
    """
    weight, class_weight = fold.train_weight, estimator.class_weight
    if class_weight is None:
        return weight
    assert fold.classes is not None
    labels = fold.classes[fold.y_train]
    try:
        if balance_weights:
            trained, positions = np.unique(labels, return_inverse=True)
            extra = {"sample_weight": weight} if _BALANCES_WEIGHTS else {}
            with np.errstate(divide="raise"):  # a class whose rows have no weight
                by_class = compute_class_weight(
                    class_weight, classes=trained, y=labels, **extra
                )
            by_row = by_class[positions]
        else:
            by_row = compute_sample_weight(class_weight, labels)
    except (ValueError, FloatingPointError) as error:
        raise Declined(f"class_weight does not suit a fold: {error}") from error
    return by_row if weight is None else by_row * weight
