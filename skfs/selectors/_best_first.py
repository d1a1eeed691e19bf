"""Kohavi's best-first selector."""

from typing import Any

from .._checks import check_number, check_option
from ..search._kohavi import PlainBestFirst
from ._base import BaseSelector
from ._docs import with_shared_docs

_KOHAVIS_FOLDS = 10


@with_shared_docs
class BestFirstSelector(BaseSelector):
    """Best-first search over subsets, with the settings of Kohavi (1994).

    It keeps every subset that it has scored, and always expands the best one not yet
    expanded, by adding and by deleting a feature. So it gets past steps that bring no
    gain, and finds features that help only together.

    Parameters
    ----------
    {estimator}
    {sizes}
        If the search ends at another size than the one asked for, features are added
        or removed greedily from there.
    tol : float, default=None
        The least gain that counts, in the units of the score. A negative value lets a
        smaller subset win at that loss. None means 0.001, or less for an error in the
        units of a y whose deviation is below 1.
    direction : {"forward", "backward", "both"}, default="forward"
        Only where to start: "backward" starts full, and the others empty.
    {scoring}
    cv : int, splitter or iterable, default=10
        As in scikit-learn, but a number of folds keeps ``groups`` and copies of rows
        together. The folds are drawn once, so all candidates meet the same. Data
        too small for the default of 10 gets as many as it can fill.
    patience : int, default=5
        Stop after this many expansions in a row that bring no gain. 1 is hill climbing.
    compound : bool, default=False
        After an expansion, also try its best changes together, for as long as that
        helps. It saves most when going backward.
    size_penalty : float, default=0.0
        Taken off the score for each group, when subsets are compared.
    {common}

    Attributes
    ----------
    {attributes}

    See Also
    --------
    ProbabilisticWrapperSelector : The same search, with fits spent only where needed.

    Examples
    --------
    The label is the parity of columns 0 and 1, so neither helps alone.

    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import BestFirstSelector
    >>> X = np.random.default_rng(0).integers(2, size=(200, 4))
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> BestFirstSelector(tree).fit(X, X[:, 0] ^ X[:, 1]).get_support(indices=True)
    array([0, 1])
    """

    _default_tol = 0.001
    _default_n_folds = _KOHAVIS_FOLDS

    def __init__(
        self,
        estimator: Any,
        *,
        n_features_to_select: Any = "auto",
        tol: float | None = None,
        direction: str = "forward",
        scoring: Any = None,
        cv: Any = _KOHAVIS_FOLDS,
        patience: int = 5,
        compound: bool = False,
        size_penalty: float = 0.0,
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
        self.patience = patience
        self.compound = compound
        self.size_penalty = size_penalty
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
        check_number("patience", self.patience, low=1, integer=True)
        check_option("compound", self.compound, (True, False))
        check_number("size_penalty", self.size_penalty, low=0)

    def _new_search(self) -> PlainBestFirst:
        return PlainBestFirst(self.patience, self.compound)
