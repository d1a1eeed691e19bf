"""The parts of images that were bought."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_array

from .._checks import check_number, is_integer, reject
from ..features import check_table, take_rows
from ._canvas import AS_TYPED, new_axes, require_acquirer, several_axes

_PER_ROW = 6
_VEIL = (0.80, 0.86, 0.93, 0.8)
_INK = "#d9480f"


class PatchDisplay:
    """Images, with the patches that were bought outlined and numbered in order.

    Make it with :meth:`from_estimator`. What the model never saw is veiled.

    Parameters
    ----------
    images : ndarray of shape (n_images, height, width[, channels])
    steps : ndarray of shape (n_images, height, width)
        The step, from 1, at which each pixel was bought; 0 if it was known from the
        start, and -1 if never.
    titles : list of str

    Attributes
    ----------
    axes_ : ndarray of matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import SequentialFeatureClassifier
    >>> from skfs.datasets import image_patches
    >>> from skfs.plots import PatchDisplay
    >>> X, y = load_digits(n_class=2, return_X_y=True)
    >>> clf = SequentialFeatureClassifier(
    ...     GaussianNB(), feature_groups=image_patches((8, 8), 4), max_iter=1
    ... ).fit(X, y)
    >>> PatchDisplay.from_estimator(clf, X[:3], image_shape=(8, 8)).steps.shape
    (3, 8, 8)
    """

    def __init__(
        self, *, images: np.ndarray, steps: np.ndarray, titles: list[str]
    ) -> None:
        self.images = images
        self.steps = steps
        self.titles = titles

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        *,
        image_shape: Sequence[int],
        max_images: int = 12,
        ax: Any = None,
        **options: Any,
    ) -> "PatchDisplay":
        """Read some images, and draw what was looked at, under each prediction.

        Parameters
        ----------
        estimator : fitted SequentialFeatureClassifier or SequentialFeatureRegressor
        X : array-like of shape (n_images, n_features)
            Flattened images.
        image_shape : (height, width) or (height, width, channels)
            As for :func:`skfs.datasets.image_patches`.
        max_images : int, default=12
            Show only this many of the first rows.
        ax : matplotlib Axes or array of them, default=None
            One for each image shown.
        **options : dict
            For ``acquire``, such as ``budget``.

        Returns
        -------
        display : PatchDisplay
        """
        require_acquirer(estimator)
        check_number("max_images", max_images, low=1, integer=True)
        X = check_table(estimator, X, reset=False)
        sides = np.ravel(image_shape).tolist()
        if not (
            len(sides) in (2, 3)
            and all(is_integer(side) and side > 0 for side in sides)
            and math.prod(sides) == X.shape[1]
        ):
            expected = f"(height, width[, channels]), with {X.shape[1]} values in all"
            raise reject("image_shape", image_shape, expected)
        rows = np.arange(min(X.shape[0], max_images))
        X = take_rows(X, rows)
        if options.get("y") is not None:
            options["y"] = np.asarray(options["y"])[rows]
        result = estimator.acquire(X, **options)

        layout = estimator._agent.layout
        columns = dict(zip(layout.requests, layout.groups, strict=True))
        steps = np.where(result.mask, 0, -1)
        for row, order in enumerate(result.order):
            for step, feature in enumerate(order, start=1):
                steps[row, list(columns[feature])] = step
        images = check_array(X, dtype=np.float64, ensure_all_finite=False)
        is_number = result.proba is None
        return cls(
            images=images.reshape(-1, *sides),
            steps=steps.reshape(len(rows), *sides[:2], -1).max(axis=-1),
            titles=[f"{p:.4g}" if is_number else str(p) for p in result.prediction],
        ).plot(ax)

    def plot(self, ax: Any = None) -> "PatchDisplay":
        """Draw again.

        Parameters
        ----------
        ax : matplotlib Axes or array of them, default=None

        Returns
        -------
        self : PatchDisplay
        """
        count = len(self.images)
        if ax is None:
            n_columns, n_rows = min(count, _PER_ROW), math.ceil(count / _PER_ROW)
            grid = new_axes(n_rows, n_columns, (1.3 * n_columns, 1.55 * n_rows))
            for spare in grid[count:]:
                spare.remove()
            ax = grid[:count]
        self.axes_ = several_axes(ax, count)
        self.figure_ = self.axes_[0].figure
        for panel, image, steps, title in zip(
            self.axes_, _drawable(self.images), self.steps, self.titles, strict=True
        ):
            panel.imshow(image, cmap="gray_r", vmin=0, vmax=1, interpolation="nearest")
            panel.imshow((steps < 0)[..., None] * _VEIL, interpolation="nearest")
            for step in np.unique(steps[steps > 0]):
                _outline(panel, steps == step, str(step))
            panel.set(xticks=[], yticks=[])
            panel.set_title(title, size="medium", **AS_TYPED)
        return self


def _drawable(images: np.ndarray) -> np.ndarray:
    """Scale to [0, 1]. Three channels are colours; any other number is averaged."""
    finite = np.isfinite(images)
    low, high = (
        (np.min(images[finite]), np.max(images[finite])) if finite.any() else (0, 0)
    )
    scaled = (np.where(finite, images, low) - low) / (high - low or 1)
    return scaled.mean(axis=3) if scaled.ndim == 4 and scaled.shape[3] != 3 else scaled


def _outline(ax: Any, inside: np.ndarray, text: str) -> None:
    """Trace the edge of a set of pixels, whatever its shape, and label it."""
    padded = np.pad(inside, 1)
    y, x = np.nonzero(np.diff(padded[:, 1:-1], axis=0))
    style = {"colors": _INK, "lw": 1.2, "capstyle": "projecting"}
    limits = ax.axis()
    ax.hlines(y - 0.5, x - 0.5, x + 0.5, **style)
    y, x = np.nonzero(np.diff(padded[1:-1], axis=1))
    ax.vlines(x - 0.5, y - 0.5, y + 0.5, **style)
    ax.axis(limits)
    top, left = np.argwhere(inside)[0] - 0.5
    box = {"boxstyle": "square,pad=0.1", "color": _INK}
    ax.annotate(
        text,
        (left, top),
        (1, -1),
        textcoords="offset points",
        va="top",
        c="white",
        size=7,
        bbox=box,
    )
