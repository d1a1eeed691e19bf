"""The warnings that a finished fit may owe the user."""

from functools import reduce
from itertools import islice
from operator import and_, or_
from typing import TYPE_CHECKING

import numpy as np
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning

from ..._warn import warn
from ...evaluation import EMPTY_ROW, ESTIMATE, Backend, Subset, from_bits
from . import _chance

if TYPE_CHECKING:
    from ._selection import Selection

CUT_SHORT = ("max_time", "max_evaluations", "callback", "interrupted")
_N_ARRIVALS = 10  # the first groups to come are the likeliest to stand out


def warn_of_doubts(selection: "Selection") -> None:
    """Tell the user what may be wrong with the winner."""
    backend, evaluator = selection.backend, selection.evaluator
    assert selection.winner is not None
    warn_if_chance(selection, selection.winner)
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


def warn_if_chance(selection: "Selection", winner: Subset) -> None:
    """Warn if the winner does no better than no features, or than luck could."""
    evaluator, archive = selection.evaluator, selection.backend.archive
    check = (
        "skfs.assess(selector, X, y) scores the selection on rows that it has not seen."
    )
    if not evaluator.beats(winner, (), -evaluator.size_penalty * len(winner)):
        baseline = archive.means(np.array([EMPTY_ROW]))[0, ESTIMATE]
        if not np.isnan(baseline):
            warn(
                "The selected features score no better than the empty subset, that is, "
                f"a constant prediction ({baseline:.4g}), so they may have been picked "
                "by chance. The features may say nothing about y, or the estimator or "
                f"the scoring may not suit them. {check}"
            )
            return
    problem, held_out = selection.problem, getattr(selection.search, "held_out", None)
    if held_out is not None:
        gains = held_out.scores - held_out.constant
        if _chance.held_out_gain_is_clear(gains, held_out.n_folds):
            return
        if not np.isnan(gains).all():
            check = (
                f"On rows that the search did not see they score {held_out.score:.4g} "
                f"(held_out_score_), and a constant {np.nanmean(held_out.constant):.4g}"
                ". To check again, on other splits, use skfs.assess(selector, X, y)."
            )
    arrivals = (group for bits in archive.path for group in from_bits(bits) & winner)
    groups = dict.fromkeys([*islice(arrivals, _N_ARRIVALS), *winner])
    columns = [column for group in groups for column in problem.layout.groups[group]]
    if not (
        _chance.scores_stand_out(problem, archive, winner)
        or _chance.a_column_stands_out(
            problem, columns, selection.split_params.get("groups")
        )
    ):
        warn(
            "The selected features may have been picked by chance: among "
            f"{problem.layout.n_groups:,} features on {problem.X.shape[0]:,} rows, "
            f"some would look this good even if none said anything about y. {check}"
        )
