import operator

import numpy as np

from skfs.evaluation import Subset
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


def test_runs_describe_any_batch_and_keep_neighbours_together():
    layout = resolve_layout(9, None, feature_groups=[[7, 1], [4, 5]])
    columns, rng = GroupColumns(layout), np.random.default_rng(0)
    neighbours = [0b0010110 ^ 1 << group for group in range(7)]
    assert len(list(columns.runs(neighbours))) == 1
    keys = neighbours + rng.integers(1, 128, size=200).tolist()
    rebuilt = []
    for _, base, changes in columns.runs(keys):
        for start, end, adds in zip(
            changes.offsets, changes.offsets[1:], changes.adds, strict=False
        ):
            change = set(changes.columns[start:end])
            assert change.isdisjoint(base) if adds else change <= set(base)
            rebuilt.append(sorted(set(base) ^ change))
    assert rebuilt == [list(columns.columns(key)) for key in keys]
