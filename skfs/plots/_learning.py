"""How a buying policy improved in training."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._checks import check_option, reject
from ._canvas import new_axes, require_acquirer, several_axes

_TITLES = {
    "mean_length": "Features bought",
    "mean_cost": "Cost",
    "mean_score": "Score",
    "mean_return": "Return",
}


class PolicyLearningDisplay:
    """The mean training episode, round by round.

    Make it with :meth:`from_estimator`. Training episodes explore, and mix prices, so
    they show the progress of learning and not what the finished policy will pay. With
    several fits, the band is one standard deviation over them.

    Parameters
    ----------
    curves : dict of ndarray of shape (n_fits, n_rounds)
        By their keys in ``history_``.

    Attributes
    ----------
    axes_ : ndarray of matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import SequentialFeatureClassifier
    >>> from skfs.plots import PolicyLearningDisplay
    >>> clf = SequentialFeatureClassifier(GaussianNB(), max_iter=2, random_state=0)
    >>> clf = clf.fit(*load_iris(return_X_y=True))
    >>> list(PolicyLearningDisplay.from_estimator(clf).curves)
    ['mean_length', 'mean_return']
    """

    def __init__(self, *, curves: dict[str, np.ndarray]) -> None:
        self.curves = curves

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        quantities: str | Sequence[str] = ("mean_length", "mean_return"),
        ax: Any = None,
    ) -> "PolicyLearningDisplay":
        """Draw an estimator's ``history_``.

        Parameters
        ----------
        estimator : fitted estimator that buys features, or a list of them
            A list holds repeats of one experiment, with other seeds or rows.
        quantities : str or list of str, default=("mean_length", "mean_return")
            Any of those two, "mean_cost" and "mean_score". Each gets a panel.
        ax : matplotlib Axes or array of them, default=None
            One for each quantity.

        Returns
        -------
        display : PolicyLearningDisplay
        """
        fits = estimator if isinstance(estimator, list | tuple) else [estimator]
        keys = [quantities] if isinstance(quantities, str) else list(quantities)
        for key in keys or [""]:
            check_option("quantities", key, _TITLES)
        for fit in fits:
            require_acquirer(fit)
        n_rounds = [len(fit.history_["round"]) for fit in fits]
        if len(set(n_rounds)) != 1 or not n_rounds[0]:
            expected = "trained for at least one round, and all of a list for as many"
            raise reject("estimator", f"{n_rounds} rounds", expected)
        curves = {key: np.array([fit.history_[key] for fit in fits]) for key in keys}
        return cls(curves=curves).plot(ax)

    def plot(self, ax: Any = None) -> "PolicyLearningDisplay":
        """Draw again.

        Parameters
        ----------
        ax : matplotlib Axes or array of them, default=None

        Returns
        -------
        self : PolicyLearningDisplay
        """
        count = len(self.curves)
        if ax is None:
            ax = new_axes(1, count, (0.4 + 3.2 * count, 3.0))
        self.axes_ = several_axes(ax, count)
        self.figure_ = self.axes_[0].figure
        for panel, (key, fits) in zip(self.axes_, self.curves.items(), strict=True):
            rounds, mean = np.arange(fits.shape[1]), fits.mean(axis=0)
            (line,) = panel.plot(rounds, mean, marker="o", ms=3)
            if len(fits) > 1:
                spread = fits.std(axis=0, ddof=1)
                low, high, color = mean - spread, mean + spread, line.get_color()
                panel.fill_between(rounds, low, high, color=color, alpha=0.2, lw=0)
            panel.set(xlabel="Round of training", ylabel=f"{_TITLES[key]} per episode")
            panel.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
        return self
