import asyncio
import pickle
from collections import Counter

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

from skfs import FetchError
from tests.acquisition.problems import assert_same, fading
from tests.acquisition.serving.models import fetcher, patients, quick, triage

X, _ = patients(80, seed=5)
fetch = fetcher(X)


class Lab:
    """Bills each cell that it delivers. ``trouble`` strikes one call among several."""

    def __init__(self, trouble=None):
        self.trouble, self.bills, self.under_way, self.most = trouble, Counter(), 0, 0

    async def __call__(self, feature, rows):
        self.under_way += 1
        self.most = max(self.most, self.under_way)
        trouble = self.trouble if self.under_way == 2 else None
        try:
            if trouble:
                self.trouble = None
                await trouble()
            await asyncio.sleep(0.001)
        finally:
            self.under_way -= 1
        self.bills.update((feature, row) for row in rows)
        return fetch(feature, rows)

    def finish(self, partial):
        assert self.under_way == 0
        partial = pickle.loads(pickle.dumps(partial))
        result = asyncio.run(triage(2).acquire_async(self, len(X), resume=partial))
        assert_same(result, triage(2).acquire(X))
        assert max(self.bills.values()) == 1


def test_a_step_s_fetches_run_together():
    lab = Lab()
    lab.finish(None)
    assert lab.most > 1


def test_one_failure_keeps_what_the_other_fetches_bring():
    async def fail():
        raise TimeoutError("lab closed")

    lab = Lab(fail)
    with pytest.raises(FetchError, match="lab closed") as caught:
        asyncio.run(triage(2).acquire_async(lab, len(X)))
    assert isinstance(caught.value.__cause__, TimeoutError)
    lab.finish(caught.value.partial)


def test_cancelling_loses_nothing_that_was_paid_for():
    async def main():
        async def hang():
            await asyncio.sleep(0.02)
            task.cancel()
            await asyncio.Event().wait()

        task, lab.trouble = asyncio.current_task(), hang
        with pytest.raises(asyncio.CancelledError) as caught:
            await triage(2).acquire_async(lab, len(X))
        return caught.value.partial

    lab = Lab()
    partial = asyncio.run(main())
    assert partial.cost.sum() > 0
    lab.finish(partial)


def test_ctrl_c_loses_nothing_either():
    def interrupted(feature, rows):
        if feature != "age":
            raise KeyboardInterrupt
        return fetch(feature, rows)

    def rest(feature, rows):
        assert feature != "age"
        return fetch(feature, rows)

    with pytest.raises(KeyboardInterrupt) as caught:
        triage().acquire_lazily(interrupted, len(X))
    result = triage().acquire_lazily(rest, len(X), resume=caught.value.partial)
    assert_same(result, triage().acquire(X))


def test_a_coroutine_is_sent_to_acquire_async():
    for waits in Lab(), lambda *request: Lab()(*request):
        with pytest.raises(TypeError, match="acquire_async"):
            triage().acquire_lazily(waits, len(X))


def test_no_rows_need_no_fetch():
    assert triage().acquire_lazily(pytest.fail, 0).proba.shape == (0, 2)


def test_only_the_same_model_resumes_a_partial():
    table, y = fading(100, n_columns=3)
    model = quick(max_iter=0).fit(table, y)
    with pytest.raises(FetchError) as caught:
        model.acquire_lazily(lambda *_: 1 / 0, 100)

    def resume(other):
        return other.acquire_lazily(
            lambda at, rows: table[rows, at], 100, resume=caught.value.partial
        )

    assert_same(resume(clone(model).fit(table, y)), model.acquire(table))
    for other in [
        quick(costs=[1, 2, 3], max_iter=0).fit(table, y),
        quick(GaussianNB(var_smoothing=1), max_iter=0).fit(table, y),
        quick(max_iter=0).fit(table, np.roll(y, 1)),
        model.with_costs([1, 2, 3]),
    ]:
        with pytest.raises(ValueError, match="another fit"):
            resume(other)
