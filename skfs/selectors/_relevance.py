"""Strong relevance, weak relevance and irrelevance, as an estimator sees them."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ..evaluation import Evaluator, Subset
from ..features import Label
from ..search import Search, SearchSpace
from ._probabilistic import ProbabilisticWrapperSelector
from .selection._notices import warn_of_failures
from .selection._selection import Selection
from .selection._strong import clearly_above

Grade = Literal["strong", "weak", "irrelevant"]

_REPEATS = 3
# Paring keeps a group on faint evidence; the verdicts are tested strictly afterwards.
_PARING_RISK = 0.25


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
    **params: Any,
) -> dict[Label, Grade]:
    """Call each feature strongly relevant, weakly relevant or irrelevant.

    In the sense of Kohavi (1994), a strongly relevant feature tells something about y
    that all the others together do not. A weakly relevant one helps in the company of
    some of the others, but can be spared.

    The verdicts hold only as far as this estimator can tell from these rows. With few
    rows, or an estimator that cannot use a feature, they err toward "irrelevant". Not
    all subsets are tried: the full set is pared down to a core, and each feature is
    tested alone and in the place of each member of that core.

    Parameters
    ----------
    estimator : estimator
        An unfitted estimator or pipeline.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The rows.
    y : array-like
        The target.
    scoring : str or callable, default=None
        The score to maximise; None means the estimator's own.
    cv : int, splitter or iterable, default=5
        As in scikit-learn, but a number gives shuffled folds. A k-fold splitter is
        repeated up to twice, reshuffled.
    delta : float, default=0.05
        Roughly, the most risk of calling any one irrelevant feature relevant.
    feature_groups : list of lists, or dict, default=None
        Columns to be judged together, optionally by group name.
    n_jobs : int, default=None
        Workers. The result does not depend on it.
    random_state : int, RandomState instance or None, default=None
        Seeds the repeats.
    **params : dict
        ``groups``, ``sample_weight`` or routed metadata, as for a selector's ``fit``.

    Returns
    -------
    grades : dict
        "strong", "weak" or "irrelevant" for each feature or group, by its name, or by
        its position if it has none.

    Examples
    --------
    The class is the XOR of columns 0 and 1. Column 3 is column 1 negated.

    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import relevance
    >>> X = np.random.default_rng(0).integers(2, size=(200, 4))
    >>> X[:, 3] = 1 - X[:, 1]
    >>> relevance(DecisionTreeClassifier(), X, X[:, 0] ^ X[:, 1], random_state=0)
    {0: 'strong', 1: 'weak', 2: 'irrelevant', 3: 'weak'}
    """
    selector = ProbabilisticWrapperSelector(
        estimator,
        scoring=scoring,
        cv=cv,
        delta=delta,
        max_repeats=_REPEATS,
        feature_groups=feature_groups,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    selection, grading = Selection(selector, X, y, params), _Grading()
    selection.run(grading)
    warn_of_failures(selection.backend)
    return dict(zip(selection.problem.layout.labels, grading.grades_, strict=True))


class _Grading(Search):
    """A search that grades every group on its way to a core subset."""

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        if evaluator.n_splits < 2:
            raise ValueError(
                "relevance needs two splits or more to tell a gain from noise, but cv "
                "gave one."
            )
        delta = evaluator.delta
        everything = Subset(range(space.n_groups))
        working = Subset(
            group for group in everything if evaluator.best([{group}]) is not None
        )
        core = _pare(evaluator, working)
        risk = delta / (len(core) + 1)  # each group gets that many chances
        relevant = _adding_to(evaluator, Subset(), working, risk)
        strong = Subset()
        for member in core:
            rest = core - {member}
            stand_ins = _adding_to(evaluator, rest, working - rest, risk)
            relevant |= stand_ins
            if member not in stand_ins:
                continue
            rivals = [rest | {group} for group in stand_ins - {member}]
            if not _beat(evaluator, [core] * len(rivals), rivals, delta).all():
                continue
            # No single group stands in for it, but several together may.
            rival = _pare(evaluator, working - {member})
            if _beat(evaluator, [core], [rival], delta).all():
                strong |= {member}
            for group in rival - relevant:
                relevant |= _adding_to(
                    evaluator, rival - {group}, Subset([group]), risk
                )
        self.grades_: list[Grade] = [
            "strong"
            if group in strong
            else "weak"
            if group in relevant
            else "irrelevant"
            for group in everything
        ]
        return core


def _pare(evaluator: Evaluator, subset: Subset) -> Subset:
    """Drop groups, the most easily spared first, while that loses next to nothing."""
    best, size_before = subset, None
    while len(subset) != size_before:
        size_before, groups = len(subset), list(subset)
        without = _first_means(evaluator, [subset - {group} for group in groups])
        for at in np.argsort(-without, kind="stable"):
            smaller = subset - {groups[at]}
            held, new = _first_means(evaluator, [best, smaller])
            if (
                new > -np.inf
                and not _beat(evaluator, [best], [smaller], _PARING_RISK)[0]
            ):
                subset = smaller
                best = smaller if new >= held else best
    return subset


def _adding_to(
    evaluator: Evaluator, company: Subset, groups: Subset, risk: float
) -> Subset:
    """Give those of ``groups`` that clearly add to ``company``."""
    members = np.array(list(groups), dtype=np.intp)
    # Even noise can help a model that is worse than a constant.
    for reference in (company, Subset()):
        grown = [company | {group} for group in members]
        members = members[_beat(evaluator, grown, [reference] * len(grown), risk)]
    return Subset(members)


def _beat(
    evaluator: Evaluator, ones: Sequence[Subset], others: Sequence[Subset], risk: float
) -> np.ndarray:
    """Test pair by pair; only those ahead after one cross-validation are repeated."""
    wins = _first_means(evaluator, ones) > _first_means(evaluator, others)
    ahead = np.flatnonzero(wins).tolist()
    one, other = (
        evaluator.fold_scores([side[at] for at in ahead], range(evaluator.n_splits))
        for side in (ones, others)
    )
    wins[ahead] = clearly_above(one, other, evaluator.n_folds, risk)
    return wins


def _first_means(evaluator: Evaluator, subsets: Sequence[Subset]) -> np.ndarray:
    return evaluator.fold_scores(subsets, range(evaluator.n_folds)).mean(axis=1)
