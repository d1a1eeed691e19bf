"""The small tree that stands in for a policy."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags
from sklearn.utils.metaestimators import available_if

from ...._checks import reject
from ....features import check_table
from ....storage import Versioned
from ...serving import Acquisition
from .._text import outline
from ._schema import Json, checked, nodes
from ._sql import select
from ._walking import walk
from ._wording import clauses, printout


class PolicyTree(Versioned):
    """A decision tree that buys a feature at the first node that tests it.

    Get one from :func:`distill` or :meth:`from_dict`, and print it to read it. A
    missing value, or a label that a test does not name, takes the branch marked
    "or missing".

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Only for classification.
    n_leaves_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if the policy was fitted with column names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import PolicyTree, SequentialFeatureClassifier, distill
    >>> X, y = load_iris(return_X_y=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), budget=1, random_state=0)
    >>> tree = PolicyTree.from_dict(distill(clf.fit(X, y), X, y).to_dict())
    >>> tree.predict(X[[0, 60, 120]]), tree.acquire(X[:2]).cost
    (array([0, 1, 2]), array([1., 1.]))
    """

    def __init__(self, data: Json) -> None:
        self._data = checked(data)
        # The policy that the tree came from, for the rivals that ``assess`` shows.
        self._policy: Any = None
        self.n_leaves_ = sum("column" not in node for node in nodes(data["root"]))
        self.n_features_in_ = len(data["columns"])
        if data["named_columns"]:
            self.feature_names_in_ = np.array(data["columns"], dtype=object)
        self._integer_names = data["integer_names"] and tuple(data["integer_names"])
        if data["classes"] is not None:
            self.classes_ = np.array(data["classes"])

    @classmethod
    def from_dict(cls, data: Json) -> "PolicyTree":
        """Rebuild a tree. Nothing in ``data`` is executed.

        Parameters
        ----------
        data : dict
            From :meth:`to_dict`.

        Returns
        -------
        tree : PolicyTree

        Raises
        ------
        ValueError
            If ``data`` is damaged, or comes from a later release.
        """
        return cls(data)

    def to_dict(self) -> Json:
        """Give the tree as plain data that ``json.dumps`` takes.

        Returns
        -------
        data : dict
            Its ``version`` is 1. The manual describes the fields.
        """
        return copy.deepcopy(self._data)

    def to_sql(self, table: str | Sequence[str], *, keep: Sequence[str] = ()) -> str:
        """Give a SELECT, for SQLite or DuckDB, that answers for each row of a table.

        Its columns are ``prediction`` and ``cost``, and ``abstained`` if the policy
        has an ``abstain_cost``. Several targets are ``prediction_0``, ``prediction_1``
        and so on. A missing value is NULL. Unnamed columns are ``x0``, ``x1``, ...

        Parameters
        ----------
        table : str or tuple of str
            The table's name, which is quoted whole; or ``("schema", "table")``.
        keep : list of str, default=()
            Columns of the table to give first, such as its key.

        Returns
        -------
        query : str
        """
        parts, keep = _names("table", table), _names("keep", keep)
        if not parts:
            raise reject("table", table, "a table's name")
        return select(self._data, parts, keep)

    def acquire(self, X: Any) -> Acquisition:
        """Follow the tree for each row, reading only the cells that it buys.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)

        Returns
        -------
        result : Acquisition
        """
        X = check_table(self, X, reset=False)
        return walk(self._data, X, getattr(self, "classes_", None))

    def predict(self, X: Any) -> np.ndarray:
        """Give the answer at each row's leaf.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_targets)
        """
        return self.acquire(X).prediction

    @available_if(lambda self: hasattr(self, "classes_"))
    def predict_proba(self, X: Any) -> Any:
        """Give the class probabilities at each row's leaf.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        return self.acquire(X).proba

    def fit(self, X: Any, y: Any = None) -> None:
        """Refuse: scikit-learn looks for this method, but only ``distill`` fits."""
        raise TypeError("A PolicyTree cannot be refitted. Call distill for a new one.")

    def __sklearn_tags__(self) -> Tags:
        tags = Tags(estimator_type="regressor", target_tags=TargetTags(required=False))
        if hasattr(self, "classes_"):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.regressor_tags = RegressorTags()
        return tags

    def __repr__(self) -> str:
        return "\n".join(outline([printout(clauses(self._data, self._data["root"]))]))


def _names(argument: str, value: Any) -> list[str]:
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str) and name for name in names):
        raise reject(argument, value, "a name, or a list of names")
    return names
