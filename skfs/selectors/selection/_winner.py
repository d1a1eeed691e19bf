"""Choosing the answer from the archive, once the search is over."""

from typing import Any

import numpy as np

from ...evaluation import ESTIMATE, HIGH, LOW, Backend, Evaluator, Subset
from ...search import SearchSpace

_ALONE = 8  # leaders refined one by one; later batches waste at most one fit in as many


def choose_winner(
    backend: Backend,
    evaluator: Evaluator,
    space: SearchSpace,
    wanted: Any,
    answer: Subset | None,
    *,
    any_size: bool,
) -> Subset | None:
    """Pick among the fully scored subsets; the smaller, then the older, wins a tie.

    ``answer`` is the search's own choice. ``any_size`` lets a search that was cut
    short return a size that was not asked for.
    """
    archive = backend.archive
    rows = archive.complete_rows()
    stands = space.own_size and answer is not None and space.allows(answer)
    if stands and answer is not None and archive.row_of(answer.bits) in rows:
        return answer
    rows = rows[np.argsort(archive.sizes[rows], kind="stable")]
    sizes = archive.sizes[rows]
    sized = rows[(sizes >= space.min_size) & (sizes <= space.max_size)]
    contenders = _allowed(backend, space, sized)
    if not contenders and any_size:
        contenders = _allowed(backend, space, rows)
    best = evaluator.best(contenders)
    if best is None:
        return None
    loss = max(-evaluator.tol, 0.0)
    if isinstance(wanted, str) and wanted == "one_se":
        loss = max(loss, _standard_error(backend, best))
    if loss > 0:
        for size in range(len(contenders[0]), len(best)):
            rival = evaluator.best([one for one in contenders if len(one) == size])
            if rival is not None and not evaluator.beats(best, rival, loss):
                return rival
    return best


def refine_winner(
    backend: Backend, evaluator: Evaluator, space: SearchSpace, wanted: Any
) -> None:
    """Give the leader all repeats until it stays ahead, so that no lucky one wins."""
    archive, splits, n_refined = backend.archive, range(evaluator.n_splits), 0
    while winner := choose_winner(
        backend, evaluator, space, wanted, None, any_size=False
    ):
        rows = archive.complete_rows()
        rough = rows[~archive.done[rows, : len(splits)].all(axis=1)]
        if archive.row_of(winner.bits) not in rough:
            return
        batch = [winner]
        # On wide data a thousand may lead in turn, so ever more of them go together.
        if n_refined >= _ALONE:
            peers = _allowed(backend, space, rough[archive.sizes[rough] == len(winner)])
            queue = evaluator.ranking()
            queue.add([peer for peer in peers if peer != winner])
            batch += filter(None, (queue.pop() for _ in range(n_refined // _ALONE)))
        evaluator.fold_scores(batch, splits)
        n_refined += len(batch)


def _allowed(backend: Backend, space: SearchSpace, rows: np.ndarray) -> list[Subset]:
    fixed = space.fixed
    return [
        one
        for one in backend.archive.subsets(rows)
        if not (fixed and fixed - one) and space.affords(one)
    ]


def finish_one(backend: Backend, evaluator: Evaluator, space: SearchSpace) -> None:
    """See that a search that was cut short has one subset with a whole score."""
    archive = backend.archive
    if _allowed(backend, space, archive.complete_rows()):
        return
    rows = archive.started_rows()
    for subset in _allowed(backend, space, rows) or [space.cheapest()]:
        if evaluator.best([subset]) is not None:
            return


def sharpen(backend: Backend, subset: Subset) -> None:
    """Refit until this subset's score is known to nine digits, fit to be reported."""
    archive = backend.archive
    rows = np.array([archive.row_of(subset.bits)])
    while True:
        mean = archive.means(rows)[0]
        if not mean[HIGH] - mean[LOW] > 1e-9 * abs(mean[ESTIMATE]) + 1e-13:
            return
        backend.tighten(int(rows[0]))


def _standard_error(backend: Backend, subset: Subset) -> float:
    """Give one cross-validation's standard error; repeats reuse the same rows."""
    sharpen(backend, subset)
    archive = backend.archive
    row = archive.row_of(subset.bits)
    counted = slice(archive.n_counted)
    scores = archive.bounds[row, ESTIMATE, counted][archive.done[row, counted]]
    if len(scores) < 2:
        return 0.0
    return float(scores.std(ddof=1) / np.sqrt(archive.n_folds))
