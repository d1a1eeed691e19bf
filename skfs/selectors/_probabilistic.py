"""The selector that chooses its own way to search, or runs any search that is named."""

import math
from collections.abc import Set
from typing import Any

import numpy as np
from scipy.special import stdtrit
from sklearn.base import clone

from .._checks import check_number, draw_seed, private_generator, reject
from ..evaluation import (
    ExactEngine,
    Folds,
    Problem,
    draw_folds,
    is_fold_count,
)
from ..evaluation.criteria import is_criterion
from ..search import Search
from ..search._finalists import WithFinalists
from ..search._names import SEARCHES
from ._base import BaseSelector
from ._docs import with_shared_docs
from .auto import Auto
from .selection._selection import Selection

_SEED_LIMIT = 2**31 - 1


@with_shared_docs
class ProbabilisticWrapperSelector(BaseSelector):
    """Select features that hold on new rows, and say how well they do there.

    A cross-validated score is a noisy estimate (Kohavi, 1994), and a search for the
    best estimate fits that noise. So by default a few paths compete, from the lasso's
    or the estimator's importances to a search by its own score. The path and the size
    are chosen on rows that the paths never saw. In doubt, the steadier path and the
    smaller subset win.

    Parameters
    ----------
    {estimator}
    search : str or Search, default="auto"
        "auto" is described above. For one search alone: "best_first", "hill_climb",
        "race", "schemata", "palo", "annealing", "beam", "plus_minus", "floating",
        "bidirectional", "branch_and_bound", "genetic", "exhaustive" or "eliminate"; an
        object from ``skfs.search``, to set its options; or your own. "neg_aic" and
        "neg_bic" hold no rows out, so with them "auto" is "best_first".
    {sizes}
    tol : float, default=None
        The least gain that counts, in the units of the score. A negative value lets a
        smaller subset win at that loss. None means 0.001, or less for an error in the
        units of a y whose deviation is below 1.
    direction : {"forward", "backward", "both"}, default="forward"
        Where to start: "backward" starts full, and the others empty. Searches that go
        one way, such as hill climbing, also take their moves from it.
    {scoring}
    cv : int, splitter or iterable, default=5
        As in scikit-learn, but a number gives shuffled folds if the search uses
        repeats. The folds are drawn once, so all candidates meet the same.
    delta : float, default=0.05
        The risk accepted in each decision on noisy estimates. Lower spends more fits.
    max_repeats : int, default=5
        The most cross-validations that one subset gets. Repeats reshuffle the rows, or
        the groups; use 1 if their order matters. Only k-fold splitters are repeated.
    size_penalty : float, default=0.0
        Taken off the score for each group, when subsets are compared.
    random_state : int, RandomState instance or None, default=None
        Seeds the repeats, and a search that has no seed of its own.
    {common}

    Attributes
    ----------
    held_out_score_ : float
        With ``search="auto"``: the score of the whole procedure, on rows that its
        search did not see. It is NaN if a limit came first, or under a criterion.
    baseline_score_ : float
        That of all features, on the same rows; NaN if their fit fails.
    {attributes}

    See Also
    --------
    BestFirstSelector : Best-first search with one whole cross-validation per subset.

    Notes
    -----
    In ``cv_results_``, ``n_splits`` and ``n_fits`` give the effort spent on a subset,
    and ``low_test_score`` and ``high_test_score`` a Student interval of level
    ``1 - delta`` around its mean. The interval is approximate. It is about the mean
    over all ways to split these rows, not about the score on new ones.

    Examples
    --------
    The class is ``a1 == a2 or a5 == 1``, so neither a1 nor a2 helps alone.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.datasets import make_monks
    >>> X, y = make_monks(200, random_state=0)
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ProbabilisticWrapperSelector(tree, random_state=0).fit(X, y)
    >>> selector.get_support(indices=True)
    array([0, 1, 4])
    >>> selector.held_out_score_ > selector.baseline_score_
    True
    """

    _default_tol = 0.001

    def __init__(
        self,
        estimator: Any,
        *,
        search: str | Search = "auto",
        n_features_to_select: Any = "auto",
        tol: float | None = None,
        direction: str = "forward",
        scoring: Any = None,
        cv: Any = 5,
        delta: float = 0.05,
        max_repeats: int = 5,
        size_penalty: float = 0.0,
        random_state: Any = None,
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
        self.search = search
        self.n_features_to_select = n_features_to_select
        self.tol = tol
        self.direction = direction
        self.scoring = scoring
        self.cv = cv
        self.delta = delta
        self.max_repeats = max_repeats
        self.size_penalty = size_penalty
        self.random_state = random_state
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
        self._new_search()
        check_number("delta", self.delta, low=0, high=1, ends="()")
        check_number("max_repeats", self.max_repeats, low=1, integer=True)
        check_number("size_penalty", self.size_penalty, low=0)
        private_generator(self.random_state)

    def _is_auto(self) -> bool:
        return isinstance(self.search, str) and self.search == "auto"

    def _run(self, selection: Selection) -> None:
        holds_out = self._is_auto() and not is_criterion(self.scoring)
        selection.run(Auto(selection) if holds_out else self._new_search())

    def _new_search(self) -> Search:
        if isinstance(self.search, Search):
            search = clone(self.search)
        elif self._is_auto():
            search = SEARCHES["best_first"]()
        elif isinstance(self.search, str) and self.search in SEARCHES:
            search = SEARCHES[self.search]()
        else:
            names = ", ".join(map(repr, ["auto", *SEARCHES]))
            expected = f"an instance of skfs.search.Search, or one of {names}"
            raise reject("search", self.search, expected)
        if search.get_params(deep=False).get("random_state", 0) is None:
            search.set_params(random_state=private_generator(self.random_state))
        return WithFinalists(search) if "finalists" in search.needs() else search

    def _draw_folds(
        self,
        cv: Any,
        problem: Problem,
        split_params: dict[str, Any],
        exact: ExactEngine | None,
        needs: Set[str],
    ) -> Folds:
        rng = private_generator(self.random_state)
        # The record has room for every split of every subset, used or not.
        n_repeats = self.max_repeats if "repeats" in needs else 1
        first_seed, *seeds = rng.randint(_SEED_LIMIT, size=n_repeats).tolist()
        # On sorted rows, unshuffled folds would not estimate what the repeats do.
        seed = first_seed if seeds else None
        return draw_folds(cv, problem, split_params, seeds, seed=seed)

    def _shuffling_seed(self) -> int | None:
        if not is_fold_count(self.cv):
            return super()._shuffling_seed()
        repeats = self.max_repeats > 1 and "repeats" in self._new_search().needs()
        return draw_seed(self.random_state) if repeats else None

    def _record(self, selection: Selection) -> None:
        super()._record(selection)
        self._delta = float(self.delta)
        if not self._is_auto():
            return
        held_out = getattr(selection.search, "held_out", None)
        if held_out is None or self.stop_reason_ != "held_out":
            self.held_out_score_ = self.baseline_score_ = math.nan
            self._frequencies = np.full(self._layout.n_groups, math.nan)
        else:
            self.held_out_score_ = held_out.score
            self.baseline_score_ = held_out.baseline_score
            self._frequencies = held_out.frequencies

    def _expand_results(self) -> dict[str, np.ndarray]:
        results = super()._expand_results()
        freedom = np.where(results["n_splits"] > 1, results["n_splits"] - 1, np.nan)
        error = results["std_test_score"] / np.sqrt(freedom)
        radius = stdtrit(freedom, 1 - self._delta / 2) * error
        columns = list(results.items())
        at = list(results).index("std_test_score") + 1
        columns[at:at] = [
            ("low_test_score", results["mean_test_score"] - radius),
            ("high_test_score", results["mean_test_score"] + radius),
        ]
        return dict(columns)
