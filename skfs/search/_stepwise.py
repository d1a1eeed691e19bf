"""Sequential selection, plain or floating."""

from collections.abc import Callable

from ..evaluation import Evaluator, Subset
from ._space import SearchSpace


def stepwise(
    evaluator: Evaluator,
    space: SearchSpace,
    *,
    floating: bool,
    reason_to_stop: Callable[[Subset, Subset | None], str | None],
) -> Subset:
    """Take the best step in the space's direction until none is left.

    ``reason_to_stop(current, step)`` is asked before the candidates are scored, with
    None, and again with the best of them. It is not asked while over the budget.

    Floating (Pudil, Novovičová and Kittler, 1994) follows each step with steps the
    other way, for as long as they beat the record for their size. Records only rise,
    so the walk ends.
    """
    backward = space.direction == "backward"
    onward = space.removals if backward else space.additions
    back = space.additions if backward else space.removals
    current = space.start
    records = {len(current): current}
    while True:
        may_stop = space.allows(current)
        if may_stop and (reason := reason_to_stop(current, None)):
            evaluator.stop_reason = reason
            return current
        step = evaluator.best(onward(current))
        if step is None:
            evaluator.stop_reason = dead_end(space, current)
            return current
        if may_stop and (reason := reason_to_stop(current, step)):
            evaluator.stop_reason = reason
            return current
        record = records.get(len(step))
        if record is None or evaluator.beats(step, record):
            records[len(step)] = step
        current = records[len(step)]
        evaluator.move_to(current)
        while floating and (retreat := _retreat(evaluator, back(current), records)):
            current = records[len(retreat)] = retreat
            evaluator.move_to(current)


def _retreat(
    evaluator: Evaluator, moves: list[Subset], records: dict[int, Subset]
) -> Subset | None:
    """Give the best of ``moves`` if it beats the record for its size."""
    step = evaluator.best(moves)
    if step is None:
        return None
    record = records.get(len(step))
    return step if record is None or evaluator.beats(step, record) else None


def dead_end(space: SearchSpace, current: Subset) -> str:
    """Say why a one-way walk has no step left."""
    if space.direction == "backward":
        return "size" if len(current) <= space.min_size else "exhausted"
    if len(current) >= space.max_size:
        return "size"
    everything = range(space.n_groups)
    blocked = not space.affords(everything) and not space.addable(current)
    return "budget" if blocked else "exhausted"
