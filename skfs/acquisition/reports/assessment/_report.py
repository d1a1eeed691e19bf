"""What ``assess`` gives for a policy, as tables, text and HTML."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import Any

import numpy as np

from ....storage import Versioned
from .._text import amount, one_line

MOST_SUBGROUPS_SHOWN = 12
MOST_FEATURES_SHOWN = 10

# A paragraph, or a table with its headings first.
Block = str | list[tuple[str, ...]]


@dataclass(frozen=True, eq=False, repr=False)
class PolicyAssessment(Versioned):
    """What :func:`skfs.assess` found for a buying policy. Print it for a report.

    Attributes
    ----------
    verdict : str
        One sentence, on the policy against the rivals that keep its limits.
    agreement : dict or None
        How alike two refits are on the same rows, from 0 to 1; None if frozen.
        ``"purchases"`` is the share of one's purchases that the other makes too, and
        ``"decisions"`` the share of rows with the same answer, or for regression
        Lin's concordance of the predictions.
    subsets : list of tuple
        The features that the fixed subset pays for, in each fold.
    scoring : str
        The name of the score. With ``class_weight`` and no price for errors, the
        default is accuracy weighted by class.
    n_rows : int
        How many rows were judged.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.frozen import FrozenEstimator
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import SequentialFeatureClassifier, assess
    >>> X, y = load_iris(return_X_y=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), budget=1, max_iter=0)
    >>> report = assess(FrozenEstimator(clf.fit(X[::2], y[::2])), X[1::2], y[1::2])
    >>> report.summary()["cost"]
    array([1., 1., 1., 4., 0.])
    >>> report.verdict
    'The policy shows no clear gain over a fixed subset of one feature.'
    """

    verdict: str
    agreement: dict[str, float] | None
    subsets: list[tuple[Any, ...]]
    scoring: str
    n_rows: int
    _table: dict[str, np.ndarray]
    _subgroups: dict[str, np.ndarray] | None
    _recalled: list[Any]
    _understated: bool

    def summary(self) -> dict[str, np.ndarray]:
        """Give the policy and its rivals, with each figure per row.

        Returns
        -------
        summary : dict of ndarray
            ``strategy`` is "policy", "fixed_subset", "cascade", "everything" or
            "nothing". ``cost`` is its spend, and ``score`` its score. ``loss`` is
            spend plus the cost of errors, or NaN if errors have no price.
            ``difference`` is how much worse it is than the policy, in loss or else
            in score, and ``low`` and ``high`` are the paired 95% interval of that.
        """
        return {name: column.copy() for name, column in self._table.items()}

    def subgroups(self) -> dict[str, np.ndarray]:
        """Give the policy's results for each value of ``by``.

        Returns
        -------
        subgroups : dict of ndarray
            ``group``, ``n_rows``, ``cost``, ``score`` and ``loss``, and for classes
            ``recall``. That is the mean recall of the classes in ``min_recall``, or
            of those that cost more to miss than the cheapest. If all cost the same,
            it is of every class; but of two, the second, unless the first has under
            40% of the rows. A figure that a subgroup's rows do not define is NaN.
        """
        if self._subgroups is None:
            raise ValueError(
                "There are no subgroups, since assess was not given by. Give it a "
                "column's name, or a label for each row."
            )
        return {name: column.copy() for name, column in self._subgroups.items()}

    def __repr__(self) -> str:
        def text(block: Block) -> str:
            if isinstance(block, str):
                return fill(block, 88, break_long_words=False, break_on_hyphens=False)
            first, *widths = (
                max(map(len, cells)) for cells in zip(*block, strict=True)
            )
            lines = (
                "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
                for name, *cells in block
            )
            return "\n".join(f"  {line}".rstrip() for line in lines)

        *blocks, _ = self._blocks()
        return "\n".join([*map(text, blocks), self.verdict])

    def _repr_html_(self) -> str:
        def row(cells: tuple[str, ...], tag: str) -> str:
            return (
                "<tr>" + "".join(f"<{tag}>{escape(c)}</{tag}>" for c in cells) + "</tr>"
            )

        def html(block: Block) -> str:
            if isinstance(block, str):
                return f"<p>{escape(block)}</p>"
            body = "".join(row(cells, "td") for cells in block[1:])
            head = row(block[0], "th")
            return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"

        # The classes keep a notebook from reading "$" in a name as a formula.
        blocks = "".join(map(html, self._blocks()))
        return f'<div class="tex2jax_ignore mathjax_ignore">{blocks}</div>'

    def _blocks(self) -> list[Block]:
        refits = f"refitted in {len(self.subsets)} folds"
        how = "as it is" if self.agreement is None else refits
        table = self._table
        names = [name.replace("_", " ") for name in table["strategy"]]
        gaps, lows, highs = (
            _cells(table[key][1:]) for key in ("difference", "low", "high")
        )
        intervals = [f"{low} to {high}" for low, high in zip(lows, highs, strict=True)]
        columns = [
            ["strategy", *names],
            *self._figures(table),
            ["worse by", "", *gaps],
            ["95% interval", "", *intervals],
        ]
        blocks: list[Block] = [
            f"The policy {how}, on {self.n_rows} held-out rows:",
            list(zip(*columns, strict=True)),
            " ".join(self._notes()),
            *self._subgroup_blocks(),
        ]
        return [*filter(None, blocks), self.verdict]

    def _figures(self, table: dict[str, np.ndarray]) -> list[list[str]]:
        headings = {"cost": "cost", "score": self.scoring, "recall": "recall"}
        if not np.isnan(self._table["loss"][0]):
            headings["loss"] = "loss"
        return [
            [text, *_cells(table[key])]
            for key, text in headings.items()
            if key in table
        ]

    def _notes(self) -> Iterator[str]:
        if not np.isnan(self._table["loss"][0]):
            yield "The loss is spend plus the cost of errors."
        if subset := Counter(self.subsets).most_common(1)[0][0]:
            usually = " most often" * (len(set(self.subsets)) > 1)
            yield f"The fixed subset{usually} buys {_listed(subset)}."
        if self.agreement is not None and len(self.subsets) > 1:
            yield f"Refits agree on {self.agreement['purchases']:.0%} of purchases"
            yield f"and {self.agreement['decisions']:.0%} of decisions."
        if self._understated:
            yield "These rows lack tests that it asks for, so it will spend more."

    def _subgroup_blocks(self) -> Iterator[Block]:
        if self._subgroups is None:
            return
        sizes = self._subgroups["n_rows"]
        shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_SUBGROUPS_SHOWN])
        table = {key: column[shown] for key, column in self._subgroups.items()}
        names = ["missing" if own is None else one_line(own) for own in table["group"]]
        columns = [["group", *names], ["rows", *map(str, sizes[shown])]]
        recall = (
            f", with the recall of {_listed(self._recalled)}" if self._recalled else ""
        )
        yield f"By subgroup{recall}:"
        yield list(zip(*columns, *self._figures(table), strict=True))
        if len(sizes) > len(shown):
            yield f"subgroups() has {len(sizes) - len(shown)} smaller ones too."


def _cells(values: np.ndarray) -> list[str]:
    return [amount(value, 3) for value in values]


def _listed(names: Any) -> str:
    shown = [one_line(name) for name in names[:MOST_FEATURES_SHOWN]]
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown)} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
