import operator
import pickle

import numpy as np
import pytest

from skfs.evaluation import (
    Archive,
    Subset,
    from_bits,
    key_of,
    outside,
    with_each,
    without_each,
)
from skfs.evaluation._batches import GroupColumns
from skfs.features import resolve_layout


def test_a_subset_behaves_like_a_frozenset():
    rng = np.random.default_rng(0)
    operations = [operator.or_, operator.and_, operator.sub, operator.xor, operator.le]
    for _ in range(50):
        a, b = (frozenset(rng.choice(90, rng.integers(5)).tolist()) for _ in range(2))
        assert list(Subset(a)) == sorted(a) and {a: 1}[Subset(a)]
        for operation in operations:
            assert operation(Subset(a), b) == operation(a, b) == operation(a, Subset(b))


def test_neighbours_are_the_subsets_that_they_stand_for():
    base = Subset([0, 130, 4000])
    others = outside(base, 5000)
    assert len(others) == 4997
    neighbours = with_each(base, others[::500]) + without_each(base, base)
    for one, group in zip(neighbours, [*others[::500], *base], strict=True):
        spelled = Subset(set(base) ^ {group})
        assert one == spelled and len(one) == len(spelled)
        assert list(one) == list(spelled) and key_of(one) == key_of(spelled)
        assert pickle.loads(pickle.dumps(one)) == one


def test_wide_neighbours_have_small_keys_that_hash_apart():
    keys = [key_of(one) for one in with_each([3], range(4, 20_000))]
    assert len(set(map(hash, keys))) > 0.99 * len(keys) and max(keys) < 2**127


def test_the_archive_gives_each_subset_one_row_however_it_is_made():
    archive = Archive(1, 1)
    grown = with_each([200], [1, 2, 3])
    assert archive.admit([*grown, grown[0]], np.inf).tolist() == [1, 2, 3, 1]
    again = [Subset([2, 200]), *without_each([1, 3, 200], [1, 200]), Subset([7])]
    assert archive.admit(again, limit=4).tolist() == [2, 3, 4]
    assert archive.subsets(np.arange(5)) == [set(), *grown, {1, 3}]
    assert archive.sizes[:5].tolist() == [0, 2, 2, 2, 2]


@pytest.mark.parametrize("n_columns", [9, 60])
def test_runs_describe_any_batch_and_keep_neighbours_together(n_columns):
    layout = resolve_layout(n_columns, None, feature_groups=[[7, 1], [4, 5]])
    columns, rng = GroupColumns(layout), np.random.default_rng(0)
    archive, base = Archive(1, 1), Subset([1, 2, 4])
    moves = without_each(base, base) + with_each(base, outside(base, layout.n_groups))
    rows = archive.admit(moves, np.inf)
    assert len(list(columns.runs(archive, rows))) <= 2
    strangers = list(map(from_bits, rng.integers(1, 128, size=200).tolist()))
    rows = np.append(rows, archive.admit(strangers, np.inf))
    rebuilt = {}
    for places, base, changes in columns.runs(archive, rows):
        parts = np.split(changes.columns, changes.offsets[1:-1])
        for place, change, adds in zip(places, parts, changes.adds, strict=True):
            assert set(change).isdisjoint(base) if adds else set(change) <= set(base)
            rebuilt[place] = sorted(set(base) ^ set(change))
    expected = [list(layout.columns(one)) for one in archive.subsets(rows)]
    assert rebuilt == dict(enumerate(expected))
