"""``relevance``, and the transformer that keeps what it finds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import MetaEstimatorMixin, is_classifier
from sklearn.model_selection import GroupKFold
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from ..._checks import check_option, private_generator
from ..._rollback import rollback_on_failure
from ..._warn import warn
from ...evaluation import default_folds, draw_folds, is_fold_count
from ...evaluation.screening import can_learn
from ...features import family
from .._base import new_selection
from .._fitted import FittedSelector
from .._probabilistic import ProbabilisticWrapperSelector
from ..selection._metadata import build_router
from ..selection._notices import warn_of_failures
from ..selection._problem import build_problem, check_cells
from ._analysis import analyse
from ._estimator import ConfirmByScore
from ._result import Relevance, describe

_SEED_LIMIT = 2**31 - 1


def relevance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    cv: Any = 5,
    delta: float = 0.05,
    feature_groups: Any = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 0,
    **params: Any,
) -> Relevance:
    """Call each feature strongly relevant, weakly relevant or irrelevant.

    A feature is relevant if it tells more about y, alone or in the company of others,
    than features tell about a shuffled y. In the sense of Kohavi (1994), it is strongly
    relevant if the others together cannot replace it, and weakly relevant otherwise.
    "Irrelevant" means that these rows show no effect that this estimator could use.

    Parameters
    ----------
    estimator : estimator
        An unfitted estimator or pipeline. It sets the loss, and whether curves and
        interactions are looked for.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The rows.
    y : array-like
        Classes, numbers or a survival target.
    scoring : str or callable, default=None
        None judges by the estimator's loss, which sees effects that accuracy misses. A
        score for regression, such as the pinball loss, replaces squared error. Any
        score that is given also has to bear out the grades, at the cost of real fits.
    cv : int, splitter or iterable, default=5
        The folds for the grades. If all of them train on earlier rows than they test,
        as in ``TimeSeriesSplit``, the rows count as a time series.
    delta : float, default=0.05
        The false discovery rate: the expected share of irrelevant features among
        those called relevant.
    feature_groups : list of lists, or dict, default=None
        Columns to be judged together, optionally by group name.
    n_jobs : int, default=None
        Workers for the estimator's fits. The result does not depend on it.
    random_state : int, RandomState instance or None, default=None
        Seeds the shuffles and the folds.
    verbose : int, default=0
        1 shows a progress bar.
    **params : dict
        ``groups``, ``sample_weight``, ``exposure`` and the rest, as for a selector's
        ``fit``. Rows of one group do not count as independent evidence.

    Returns
    -------
    found : Relevance
        A dict of "strong", "weak" or "irrelevant" for each feature or group, by its
        name, or by its position if it has none. Its ``summary()`` has the q-values.

    Examples
    --------
    The class is the XOR of columns 0 and 1. Column 3 is column 1 negated.

    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import relevance
    >>> X = np.random.default_rng(0).integers(2, size=(200, 4))
    >>> X[:, 3] = 1 - X[:, 1]
    >>> y = X[:, 0] ^ X[:, 1]
    >>> found = relevance(DecisionTreeClassifier(), X, y, random_state=0)
    >>> found
    {0: 'strong', 1: 'weak', 2: 'irrelevant', 3: 'weak'}
    >>> found.summary()["stands_in_for"].tolist()
    [(), (3,), (), (1,)]
    """
    selector = RelevanceSelector(
        estimator,
        delta=delta,
        scoring=scoring,
        cv=cv,
        feature_groups=feature_groups,
        n_jobs=n_jobs,
        random_state=random_state,
        verbose=verbose,
    )
    return selector._analyse(X, y, params)


class RelevanceSelector(MetaEstimatorMixin, FittedSelector):
    """Keep the features that :func:`relevance` calls relevant.

    If there are none, it keeps none and warns.

    Parameters
    ----------
    estimator : estimator
        An unfitted estimator or pipeline. It sets the loss, and whether curves and
        interactions are looked for.
    delta : float, default=0.05
        The false discovery rate among the features called relevant.
    keep : {"relevant", "strong"}, default="relevant"
        "strong" keeps only those that nothing can replace. It drops both of two copies.
    scoring : str or callable, default=None
        As for :func:`relevance`.
    cv : int, splitter or iterable, default=5
        As for :func:`relevance`. ``TimeSeriesSplit`` declares time order.
    feature_groups : list of lists, or dict, default=None
        Columns to be judged together, optionally by group name.
    n_jobs : int, default=None
        Workers for the estimator's fits. The result does not depend on it.
    random_state : int, RandomState instance or None, default=None
        Seeds the shuffles and the folds.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    relevance_ : Relevance
        What :func:`relevance` returns.
    support_ : ndarray of bool, of shape (n_features,)
        The selected columns.
    n_features_in_ : int
        The number of columns seen in ``fit``.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from sklearn.ensemble import RandomForestRegressor
    >>> from skfs import RelevanceSelector
    >>> X, y = make_friedman1(n_samples=300, n_features=50, noise=1, random_state=0)
    >>> selector = RelevanceSelector(RandomForestRegressor(), random_state=0).fit(X, y)
    >>> selector.get_support(indices=True)
    array([0, 1, 2, 3, 4])
    """

    # What the code shared with the other selectors reads, and this one does not offer.
    refit = False
    fixed_features = costs = shared_costs = narrow = requires = None

    def __init__(
        self,
        estimator: Any,
        *,
        delta: float = 0.05,
        keep: str = "relevant",
        scoring: Any = None,
        cv: Any = 5,
        feature_groups: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.delta = delta
        self.keep = keep
        self.scoring = scoring
        self.cv = cv
        self.feature_groups = feature_groups
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, **params: Any) -> "RelevanceSelector":
        """Find the relevant columns of X.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Training rows.
        y : array-like
            Classes, numbers or a survival target.
        **params : dict
            ``groups``, ``sample_weight``, ``exposure`` and the rest, as for the other
            selectors.

        Returns
        -------
        self : RelevanceSelector
        """
        with rollback_on_failure(self, "relevance_"):
            check_option("keep", self.keep, ("relevant", "strong"))
            found = self._analyse(X, y, params)
            wanted = ("strong",) if self.keep == "strong" else ("strong", "weak")
            kept = np.isin(list(found.values()), wanted)
            self.support_, self.relevance_ = kept[self._layout.group_of_column()], found
        if not kept.any():
            n_weak = list(found.values()).count("weak")
            warn(
                f"No feature is strongly relevant, so none is kept. Use "
                f"keep='relevant' for the {n_weak} that are weakly relevant."
                if n_weak
                else f"No feature is relevant at delta={self.delta}, so none is kept. "
                "What they tell about y on these rows, chance could have given."
            )
        return self

    def _analyse(self, X: Any, y: Any, params: dict[str, Any]) -> Relevance:
        cv = list(self.cv) if isinstance(self.cv, Iterator) else self.cv
        shared = self.get_params(deep=False) | {"cv": cv}
        del shared["keep"]
        # This checks the arguments, and cross-validates if a scoring is given.
        wrapper = ProbabilisticWrapperSelector(**shared)
        wrapper._check_arguments()
        table, problem, split_params = build_problem(self, X, y, params)
        if not can_learn(problem.y):
            raise ValueError(
                "relevance requires y to be passed: classes, finite numbers or a "
                "survival target. Drop the rows in which y is NaN or infinity."
            )
        if is_classifier(problem.estimator):
            check_classification_targets(problem.y)
        # Boosters take gaps and categories, which spares a fit to find that out.
        boosts = family(problem.estimator) == "boosting"
        self._non_finite = "all" if boosts else check_cells(table, problem)[0]
        self._layout = problem.layout
        seed = int(private_generator(self.random_state).randint(_SEED_LIMIT))
        related = default_folds(problem, split_params)
        folds = draw_folds(cv, problem, split_params, seed=seed, default=related)
        found, grades, core = analyse(
            problem,
            folds,
            related.units,
            grouped=split_params.get("groups") is not None
            or problem.queries is not None,
            delta=self.delta,
            seed=seed,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        if self.scoring is not None and core:
            selection = new_selection(wrapper, X, y, params)
            confirming = ConfirmByScore(core, grades)
            selection.run(confirming)
            warn_of_failures(selection.backend)
            grades = confirming.grades_
        return describe(problem.layout.labels, found, grades, self.delta)

    def summary(self) -> dict[str, np.ndarray]:
        """Give a table of the verdicts, ready for ``DataFrame``.

        Returns
        -------
        table : dict of ndarray
            That of :meth:`Relevance.summary`.
        """
        check_is_fitted(self)
        return self.relevance_.summary()

    @property
    def _repr_html_(self) -> Any:
        return super(FittedSelector, self)._repr_html_  # there is no search to show

    def get_metadata_routing(self) -> MetadataRouter:
        """Give the routing of metadata to the estimator, the splitter and the scorer.

        Returns
        -------
        routing : MetadataRouter
            Where each argument of ``fit`` goes.
        """
        return build_router(self, GroupKFold() if is_fold_count(self.cv) else self.cv)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
