"""The docstring text that all selectors share."""

from textwrap import indent
from typing import TypeVar

_SHARED = {
    "{estimator}": """\
estimator : estimator
    An unfitted estimator or pipeline. Its per-column settings, such as those of a
    ``ColumnTransformer``, are narrowed to each subset.""",
    "{sizes}": """\
n_features_to_select : int, float, (min, max), "best", "one_se" or "auto", \
default="auto"
    The size, in groups, fixed ones included: exactly an int or a fraction; the
    best within a pair of bounds; the best of any size; the smallest within one
    standard error of the best; or, for "auto", what the stopping rule gives.""",
    "{scoring}": """\
scoring : str or callable, default=None
    The score to maximise; None means the estimator's own. "neg_aic" and "neg_bic"
    come from one fit on all rows, without ``cv``, for models with a likelihood.""",
    "{common}": """\
n_jobs : int, default=None
    Workers, which share out candidates and folds. The result does not depend on it.
feature_groups : list of lists, or dict, default=None
    Columns that come and go together, optionally by group name. Other columns stand
    alone. An integer is a position, unless X's columns are named by integers.
fixed_features : list, default=None
    Features that are always selected.
initial_features : list or "strong", default=None
    Where the search starts; they may leave. "strong" starts from the features
    estimated to be strongly relevant.
requires : dict, default=None
    As in ``{"a:b": ["a", "b"]}``: a feature is selected only along with those listed
    for it, and is judged together with the ones that a subset lacks.
costs : array-like, dict or Series, default=None
    One per column, or by column or group name. None means 1 for each column.
shared_costs : dict, default=None
    As in ``{"blood draw": (2.1, ["TSH", "T3"])}``: paid once, with the first of them.
budget : float, default=None
    The most that the selected features may cost.
max_time : float, default=None
    Seconds after which no new fit starts, once one subset has a score.
max_evaluations : int, default=None
    The most subsets to score.
memory : str, path or joblib.Memory, default=None
    A folder that keeps scores, so that runs resume and share their work.
refit : bool, default=False
    Fit the estimator on the selected columns, and predict with it.
engine : {"auto", "refit", "exact"}, default="auto"
    "auto" replaces refitting with algebra where that gives the same subset. "exact"
    raises, with the reason, where it cannot.
narrow : callable, default=None
    ``narrow(estimator, columns)`` gets a fresh clone and a subset's column names, or
    positions if X has no names, and returns the estimator to fit on them. It is for
    settings that skfs does not know, and replaces skfs's own narrowing.
screen : "auto", int or None
    Have a small, quick stand-in model shortlist each step's candidates, so that the
    estimator is fitted on a few only. It is a heuristic. An int, the length of the
    shortlist, always screens. "auto" does not where an exact engine, leave-one-out
    or a named bound is in use. The default is "auto" in ``HoeffdingRaceSelector``,
    and None, which scores every candidate, in the other selectors.
verbose : int, default=0
    1 shows a progress bar, and says why if every subset has to be refitted.""",
    "{attributes}": """\
support_ : ndarray of bool, of shape (n_features,)
    The selected columns.
n_features_to_select_ : int
    How many columns were selected.
n_groups_selected_ : int
    How many groups were selected.
best_score_ : float
    The subset's mean cross-validated score. It was chosen for that score, which is
    therefore optimistic: ``skfs.assess`` gives an honest one.
cv_results_ : dict of ndarray
    One entry for each subset scored, ready for ``DataFrame``: ``features``,
    ``n_features``, ``cost``, ``mean_test_score``, ``std_test_score`` and more.
path_ : list of dict
    The moves in order, each with ``added``, ``removed``, ``n_features``, ``score``.
engine_ : str
    The exact engine that ran, or "refit".
stop_reason_ : str
    Why the search ended.
n_fits_ : int
    How many times the real estimator was fitted.
estimator_ : estimator
    The final model, with ``refit=True``.
n_features_in_ : int
    The number of columns seen in ``fit``.
feature_names_in_ : ndarray of str
    Their names, if X had any.""",
}

Class = TypeVar("Class", bound=type)


def with_shared_docs(selector: Class) -> Class:
    """Fill the placeholders in a selector's docstring."""
    doc = selector.__doc__ or ""
    margin = "    " if "\n    Parameters" in doc else ""  # Python 3.13 strips it
    for placeholder, text in _SHARED.items():
        doc = doc.replace(placeholder, indent(text, margin).lstrip())
    selector.__doc__ = doc
    return selector
