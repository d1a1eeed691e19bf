"""How often each feature is selected."""

from typing import Any

from .._checks import check_number, reject
from ..selectors import assess
from ._canvas import label_rows, note_rest, one_axes, size_for_rows


class SelectionFrequencyDisplay:
    """The share of outer splits in which each feature was selected.

    Make it with :meth:`from_assessment` or :meth:`from_estimator`. Features that can
    stand in for each other share their frequency. Those that no split selected are
    counted, and get no row.

    Parameters
    ----------
    frequencies : dict
        A share for each feature.
    stability : float
        As from :func:`skfs.assess`.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> from skfs import SequentialFeatureSelector
    >>> from skfs.plots import SelectionFrequencyDisplay
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> selector = SequentialFeatureSelector(LinearRegression(), n_features_to_select=2)
    >>> SelectionFrequencyDisplay.from_estimator(selector, X, y).frequencies["bmi"]
    1.0
    """

    def __init__(self, *, frequencies: dict[Any, float], stability: float) -> None:
        self.frequencies = frequencies
        self.stability = stability

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any = None,
        *,
        max_features: int = 30,
        ax: Any = None,
        **options: Any,
    ) -> "SelectionFrequencyDisplay":
        """Run :func:`skfs.assess` on a selector, and draw its frequencies.

        Parameters
        ----------
        estimator : skfs selector
            It need not be fitted.
        X, y : array-like
        max_features : int, default=30
            Show only this many of the most frequent.
        ax : matplotlib Axes, default=None
        **options : dict
            For ``assess``, such as ``cv`` and ``groups``.

        Returns
        -------
        display : SelectionFrequencyDisplay
        """
        check_number("max_features", max_features, low=1, integer=True)
        assessment = assess(estimator, X, y, **options)
        return cls.from_assessment(assessment, max_features=max_features, ax=ax)

    @classmethod
    def from_assessment(
        cls, assessment: Any, *, max_features: int = 30, ax: Any = None
    ) -> "SelectionFrequencyDisplay":
        """Draw what :func:`skfs.assess` has already found.

        Parameters
        ----------
        assessment : result of ``assess``
        max_features : int, default=30
        ax : matplotlib Axes, default=None

        Returns
        -------
        display : SelectionFrequencyDisplay
        """
        if not hasattr(assessment, "frequencies"):
            kind = type(assessment).__name__
            raise reject("assessment", kind, "the result of skfs.assess")
        display = cls(
            frequencies=assessment.frequencies, stability=assessment.stability
        )
        return display.plot(ax, max_features=max_features)

    def plot(
        self, ax: Any = None, *, max_features: int = 30
    ) -> "SelectionFrequencyDisplay":
        """Draw again.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
        max_features : int, default=30

        Returns
        -------
        self : SelectionFrequencyDisplay
        """
        check_number("max_features", max_features, low=1, integer=True)
        shares = self.frequencies
        chosen = [feature for feature in shares if shares[feature] > 0]
        features = sorted(chosen, key=lambda feature: -shares[feature])[:max_features]
        self.ax_ = ax = one_axes(ax, size_for_rows(len(features)))
        self.figure_ = ax.figure
        self.bars_ = ax.barh(range(len(features)), [shares[key] for key in features])
        label_rows(ax, features)
        note_rest(ax, len(chosen) - len(features), "features")
        if never := len(shares) - len(chosen):
            ax.set_title(f"{never} never selected", loc="left", size="small")
        ax.set_xlim(0, 1)
        ax.xaxis.set_major_formatter("{x:.0%}")
        ax.set_xlabel(f"Splits that selected it (stability {self.stability:.2f})")
        return self
