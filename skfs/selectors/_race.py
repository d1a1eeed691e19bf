"""The selector whose steps are races."""

from collections.abc import Set
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    LeaveOneOut,
)

from .._checks import check_number, draw_seed, private_generator
from ..evaluation import (
    ExactEngine,
    Folds,
    Problem,
    default_folds,
    draw_folds,
    leaving_out_is_cheap,
    left_out_folds,
    row_metric,
)
from ..evaluation.screening import screens
from ..search._race import Race
from ._base import BaseSelector
from ._docs import with_shared_docs
from .selection._selection import Selection

_N_FOLDS = 5
# A screened race has few candidates to tell apart, and three folds take half the time.
_FEW_FOLDS, _MANY_ROWS = 3, 1000


@with_shared_docs
class HoeffdingRaceSelector(BaseSelector):
    """Stepwise selection in which the candidates race, and losers drop out early.

    It is the selector for estimators that are costly to fit, such as forests, boosting
    and kernel machines (Maron and Moore, 1994; Moore and Lee, 1994). By default a
    quick stand-in model screens the candidates, and only a few of them race. Under a
    ``budget`` it compares several paths that weigh gain against price.

    Parameters
    ----------
    {estimator}
    {sizes}
        That rule is to stop when a race's winner gains no more than ``tol``, and then
        to take more features if all of them score better.
    tol : float, default=None
        The indifference margin, in the units of the score: a race does not try to
        tell closer candidates apart. None means 0.001. A negative value also lets a
        smaller subset win at that loss.
    direction : {"forward", "backward", "both"}, default="forward"
        Add from empty, remove from full, or do either from empty.
    {scoring}
    cv : "auto", int, splitter or iterable, default="auto"
        "auto" is leave-one-out where an exact engine makes it cheap. Else it is five
        shuffled folds, or three when screening 1,000 rows or more; they keep
        ``groups`` and copies of rows together.
    delta : float, default=0.05
        The risk accepted of dropping a race's true winner. It is a true bound only
        under leave-one-out, with "hoeffding", "bernstein" or "betting", and without
        screening. With folds it bounds nothing, but a smaller value buys more care:
        the tests get stricter, and the shortlists of ``screen="auto"`` longer.
    bound : {"auto", "hoeffding", "bernstein", "betting", "normal", "brace"}, \
default="auto"
        The test that drops a candidate. "auto" is "betting" for accuracy under
        leave-one-out, and else "brace", a paired t-test. Naming a bound turns
        ``screen="auto"`` off.
    random_state : int, RandomState or None, default=None
        Draws the folds of "auto", and the order of rows and folds.
    {common}

    Attributes
    ----------
    {attributes}
    races_ : dict of ndarray
        One entry for each entrant of each race, in the order of leaving: ``race``,
        ``move`` (the feature added or removed), ``n_samples`` (seen by then),
        ``score`` (on those) and ``outcome``. With screening, the entrants are the
        shortlist. Like ``path_``, it covers the path that won.

    See Also
    --------
    SequentialFeatureSelector : Scores every candidate on every fold.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from sklearn.svm import SVR
    >>> from skfs import HoeffdingRaceSelector
    >>> X, y = make_friedman1(n_samples=400, n_features=20, random_state=0)
    >>> selector = HoeffdingRaceSelector(SVR(C=10), random_state=0).fit(X, y)
    >>> selector.get_support(indices=True)
    array([0, 1, 2, 3, 4])
    """

    _default_tol = 0.001

    def __init__(
        self,
        estimator: Any,
        *,
        n_features_to_select: Any = "auto",
        tol: float | None = None,
        direction: str = "forward",
        scoring: Any = None,
        cv: Any = "auto",
        delta: float = 0.05,
        bound: str = "auto",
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
        screen: int | str | None = "auto",
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.tol = tol
        self.direction = direction
        self.scoring = scoring
        self.cv = cv
        self.delta = delta
        self.bound = bound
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
        check_number("delta", self.delta, low=0, high=1, ends="()")
        private_generator(self.random_state)

    def _auto_cv(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "auto"

    def _routed_cv(self) -> Any:
        return GroupKFold() if self._auto_cv() else super()._routed_cv()

    def _draw_folds(
        self,
        cv: Any,
        problem: Problem,
        split_params: dict[str, Any],
        exact: ExactEngine | None,
        needs: Set[str],
    ) -> Folds:
        n_rows = problem.X.shape[0]
        if not self._auto_cv():
            if type(cv) is LeaveOneOut and n_rows > 1 and row_metric(problem):
                return left_out_folds(n_rows)
            return draw_folds(cv, problem, split_params)
        default = default_folds(problem, split_params)
        if (
            default.units is None
            and n_rows > 1
            and leaving_out_is_cheap(problem, exact)
        ):
            return left_out_folds(n_rows)
        screened = screens(self.screen, problem, exact, needs)
        n_folds = default.most(
            _FEW_FOLDS if screened and n_rows >= _MANY_ROWS else _N_FOLDS
        )
        seed = self._shuffling_seed()
        return draw_folds(n_folds, problem, split_params, seed=seed, default=default)

    def _shuffling_seed(self) -> int | None:
        if self._auto_cv():
            return draw_seed(self.random_state)
        return super()._shuffling_seed()

    def _new_search(self) -> Race:
        return Race(self.bound, private_generator(self.random_state))

    def _record(self, selection: Selection) -> None:
        super()._record(selection)
        labels, archive = self._layout.labels, selection.backend.archive
        steps = [entry for entry in archive.races if entry.race]
        self.races_ = _table(steps, [labels[entry.flipped] for entry in steps])
        finalists = [entry for entry in archive.races if not entry.race]
        subsets = (archive.subset(entry.row) for entry in finalists)
        names = [tuple(labels[group] for group in subset) for subset in subsets]
        self._finalists = _table(finalists, names)  # for the plot


def _table(entries: list[Any], moves: list[Any]) -> dict[str, np.ndarray]:
    return {
        "race": np.array([entry.race for entry in entries], dtype=int),
        "move": np.fromiter(moves, dtype=object, count=len(entries)),
        "n_samples": np.array([entry.n_samples for entry in entries], dtype=int),
        "score": np.array([entry.score for entry in entries], dtype=float),
        "outcome": np.array([entry.outcome for entry in entries], dtype=object),
    }
