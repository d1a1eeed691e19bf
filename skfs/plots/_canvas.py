"""What the displays share: axes to draw on, and text that shows as typed."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from .._checks import reject

# Without these, matplotlib reads whatever stands between two "$" as a formula.
AS_TYPED = {"parse_math": False, "usetex": False}
SIZE = (6.4, 4.0)


def new_axes(n_rows: int = 1, n_columns: int = 1, size: Any = SIZE) -> np.ndarray:
    """Give the axes of a new figure, as a flat array."""
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "skfs.plots needs matplotlib. Install it with `pip install matplotlib`."
        ) from error
    _, axes = pyplot.subplots(
        n_rows, n_columns, figsize=size, layout="constrained", squeeze=False
    )
    return axes.ravel()


def one_axes(ax: Any, size: Any = SIZE) -> Any:
    """Give the user's axes, or new ones."""
    return new_axes(size=size)[0] if ax is None else ax


def several_axes(ax: Any, count: int) -> np.ndarray:
    """Give the user's axes as a flat array of ``count``."""
    axes = np.ravel(np.asarray(ax, dtype=object))
    if len(axes) != count:
        raise reject("ax", f"{len(axes)} axes", f"None or {count} axes")
    return axes


def size_for_rows(n_rows: int) -> tuple[float, float]:
    """Give a figure size with room for that many labelled rows."""
    return SIZE[0], 1.3 + 0.22 * max(n_rows, 4)


def text_of(feature: Any) -> str:
    """Spell a feature: a name, a position, or an unnamed group's tuple of them."""
    if not isinstance(feature, tuple):
        return str(feature)
    parts = feature if len(feature) <= 3 else (feature[0], "...", feature[-1])
    return ", ".join(map(str, parts))


def label_rows(ax: Any, features: Sequence[Any]) -> None:
    """Name the rows 0, 1, ... from the top down."""
    ax.set_yticks(range(len(features)), map(text_of, features), **AS_TYPED)
    ax.set_ylim(max(len(features), 1) - 0.5, -0.5)


def note_rest(ax: Any, n_hidden: int, kind: str) -> None:
    """Say that not everything is shown."""
    if n_hidden > 0:
        ax.set_title(f"{n_hidden} more {kind} not shown", loc="right", size="small")


def add_legend(ax: Any, loc: str = "best") -> None:
    """List the labelled lines, even those whose label starts with "_"."""
    unlabelled = re.compile(r"_child\d+|_nolegend_")
    lines = [line for line in ax.lines if not unlabelled.fullmatch(line.get_label())]
    legend = ax.legend(lines, [" "] * len(lines), loc=loc)
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=line.get_label(), **AS_TYPED)


def require_fitted(estimator: Any, attribute: str, expected: str) -> None:
    """Refuse an unfitted estimator, or one of a kind that lacks ``attribute``."""
    check_is_fitted(estimator)
    if not hasattr(estimator, attribute):
        raise reject("estimator", type(estimator).__name__, expected)


def require_acquirer(estimator: Any) -> None:
    """Refuse anything but a fitted estimator that buys features."""
    expected = "a SequentialFeatureClassifier or a SequentialFeatureRegressor"
    require_fitted(estimator, "acquire", expected)


def score_name(estimator: Any) -> str:
    """Name the score of one of our meta-estimators."""
    if isinstance(estimator.scoring, str):
        return estimator.scoring
    if estimator.scoring is None and is_classifier(estimator.estimator):
        return "Accuracy"
    if estimator.scoring is None and is_regressor(estimator.estimator):
        return "R²"
    return "Score"
