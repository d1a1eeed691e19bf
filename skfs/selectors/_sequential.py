"""The drop-in for scikit-learn's selector."""

from typing import Any

from .._checks import check_number, check_option
from .._warn import warn
from ..evaluation.criteria import is_criterion
from ..search._sequential import Sequential
from ._base import BaseSelector
from ._docs import with_shared_docs


@with_shared_docs
class SequentialFeatureSelector(BaseSelector):
    """Add or remove the best feature, one at a time.

    It takes the arguments of scikit-learn's selector of the same name and gives its
    subset, much sooner where algebra can replace refitting.

    Parameters
    ----------
    {estimator}
    {sizes}
        As in scikit-learn, that rule is: half of the features if ``tol`` is None,
        else stop at the first step that gains less than ``tol``. With "neg_aic" or
        "neg_bic", it stops where the criterion no longer improves.
    tol : float, default=None
        The least gain that counts. Going backward it may be negative, which lets a
        smaller subset win at that loss.
    direction : {"forward", "backward"}, default="forward"
        Start empty and add, or start full and remove.
    {scoring}
    cv : int, splitter or iterable, default=5
        As in scikit-learn, but a number of folds keeps ``groups`` together. The folds
        are drawn once, so all candidates meet the same.
    floating : bool, default=False
        After each step, step back for as long as that beats the best subset yet seen
        of that size.
    patience : int, default=None
        With a range of sizes, "best" or "one_se": stop after this many sizes in a row
        without a new best score. None tries every size.
    {common}

    Attributes
    ----------
    {attributes}

    See Also
    --------
    BestFirstSelector : Looks past steps that bring no gain.
    HoeffdingRaceSelector : Needs far fewer fits of a costly estimator.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> from skfs import SequentialFeatureSelector
    >>> X, y = load_diabetes(return_X_y=True)
    >>> selector = SequentialFeatureSelector(LinearRegression(), n_features_to_select=3)
    >>> selector.fit(X, y).get_support(indices=True)
    array([2, 3, 8])
    """

    _directions = ("forward", "backward")
    _keeps_copies = False  # scikit-learn does not, and its subset is to come out

    def __init__(
        self,
        estimator: Any,
        *,
        n_features_to_select: Any = "auto",
        tol: float | None = None,
        direction: str = "forward",
        scoring: Any = None,
        cv: Any = 5,
        floating: bool = False,
        patience: int | None = None,
        n_jobs: int | None = None,
        feature_groups: Any = None,
        fixed_features: Any = None,
        initial_features: Any = None,
        requires: Any = None,
        costs: Any = None,
        shared_costs: Any = None,
        budget: float | None = None,
        max_time: float | None = None,
        max_evaluations: int | None = None,
        memory: Any = None,
        refit: bool = False,
        engine: str = "auto",
        narrow: Any = None,
        screen: int | str | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.tol = tol
        self.direction = direction
        self.scoring = scoring
        self.cv = cv
        self.floating = floating
        self.patience = patience
        self.n_jobs = n_jobs
        self.feature_groups = feature_groups
        self.fixed_features = fixed_features
        self.initial_features = initial_features
        self.requires = requires
        self.costs = costs
        self.shared_costs = shared_costs
        self.budget = budget
        self.max_time = max_time
        self.max_evaluations = max_evaluations
        self.memory = memory
        self.refit = refit
        self.engine = engine
        self.narrow = narrow
        self.screen = screen
        self.verbose = verbose

    def _check_own_arguments(self) -> None:
        check_option("floating", self.floating, (True, False))
        check_number("patience", self.patience, low=1, integer=True, optional=True)
        if self.patience is not None and self.n_features_to_select == "auto":
            warn(
                f"patience={self.patience} has no effect with n_features_to_select="
                "'auto'. Give a range of sizes, 'best' or 'one_se'."
            )
        if self.tol is not None and self.tol < 0 and self.direction == "forward":
            raise ValueError(
                "tol must be strictly positive when doing forward selection, but "
                f"tol={self.tol!r}. Use direction='backward' to trade score for size."
            )

    def _new_search(self) -> Sequential:
        return Sequential(
            self.tol, self.floating, self.patience, is_criterion(self.scoring)
        )
