"""The warnings that a finished fit may owe the user."""

from functools import reduce
from operator import and_, or_
from typing import TYPE_CHECKING

import numpy as np
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning

from ..._warn import warn
from ...evaluation import EMPTY_ROW, ESTIMATE, Backend, Evaluator, Subset, from_bits

if TYPE_CHECKING:
    from ._selection import Selection

CUT_SHORT = ("max_time", "max_evaluations", "callback", "interrupted")


def warn_of_doubts(selection: "Selection") -> None:
    """Tell the user what may be wrong with the winner."""
    backend, evaluator = selection.backend, selection.evaluator
    assert selection.winner is not None
    warn_if_useless(backend, evaluator, selection.winner)
    warn_of_failures(backend)
    if evaluator.stop_reason in CUT_SHORT:
        warn_if_cut_short(evaluator.stop_reason, selection.winner)
    wanted = selection.selector.n_features_to_select
    if wanted == "one_se" and backend.archive.n_counted < 2:
        warn(
            "n_features_to_select='one_se' needs two splits or more: one split has "
            "no standard error, so the best score won. Ask for 'best', or "
            "cross-validate with more splits."
        )


def warn_of_failures(backend: Backend) -> None:
    """Warn once about all candidates that failed, naming the likely culprit."""
    if not backend.failures:
        return
    archive, labels = backend.archive, backend.problem.layout.labels
    in_all_failed = reduce(and_, (archive.subset(row).bits for row in backend.failures))
    in_any_scored = reduce(
        or_, (archive.subset(r).bits for r in archive.complete_rows()), 0
    )
    culprits = [labels[group] for group in from_bits(in_all_failed & ~in_any_scored)]
    blame = f" All of them held {culprits}." if culprits else ""
    _, message = next(iter(backend.failures.values()))
    warn(
        f"{len(backend.failures)} of {len(archive) - 1} candidate subsets failed, "
        f"and were passed over.{blame} The first error was {message}",
        FitFailedWarning,
    )


def warn_if_cut_short(reason: str, winner: Subset) -> None:
    """Say that a limit, and not the search, decided when to stop."""
    warn(
        f"The search was cut short by {reason}, so the result is the best subset so "
        f"far, of size {len(winner)}.",
        ConvergenceWarning,
    )


def warn_if_useless(backend: Backend, evaluator: Evaluator, winner: Subset) -> None:
    """Warn if the winner does no better than having no features at all."""
    if evaluator.beats(winner, (), -evaluator.size_penalty * len(winner)):
        return
    baseline = backend.archive.means(np.array([EMPTY_ROW]))[0, ESTIMATE]
    if not np.isnan(baseline):
        warn(
            "The selected features score no better than the empty subset, that is, a "
            f"constant prediction ({baseline:.4g}). The features may say nothing about "
            "y, or the estimator or the scoring may not suit them.",
            UserWarning,
        )
