"""Groups that can be selected, or bought, only along with others."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from .._checks import reject
from ..storage import record
from ._layout import FeatureLayout
from ._resolve import resolve_groups


@record("acquisition.Requirements")
@dataclass(frozen=True)
class Requirements:
    """Prerequisites, by group.

    Attributes
    ----------
    direct : dict
        The groups that each one needs, for those that need any.
    chains : dict
        Those and all that they need in turn, in an order in which they can be bought.
    """

    direct: dict[int, list[int]]
    chains: dict[int, list[int]]

    def unmet(self, held: np.ndarray, group: int) -> np.ndarray:
        """Mark what each row must still buy before it can buy ``group``."""
        wanted = np.zeros_like(held)
        wanted[:, self.direct.get(group, [])] = True
        for link in reversed(self.chains.get(group, [])):
            wanted[:, link] &= ~held[:, link]
            if link in self.direct:
                wanted[:, self.direct[link]] |= wanted[:, [link]]
        return wanted

    def first_steps(self, held: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Give what each row can buy now on the way to its entry of ``groups``."""
        steps = groups.copy()
        for group in self.chains.keys() & set(groups.tolist()):
            own, chain = groups == group, self.chains[group]
            unmet = self.unmet(held[own], group)[:, chain]
            first = np.array(chain)[unmet.argmax(axis=1)]
            steps[own] = np.where(unmet.any(axis=1), first, group)
        return steps

    def with_prerequisites(self, groups: Any) -> np.ndarray:
        """Give ``groups`` in their order, each after all that it needs."""
        listed = [
            link for group in groups for link in [*self.chains.get(group, []), group]
        ]
        return np.array(list(dict.fromkeys(listed)), dtype=np.intp)


def resolve_requirements(layout: FeatureLayout, requires: Any) -> Requirements:
    """Check ``requires``, and turn its names into groups."""
    if requires is not None and not hasattr(requires, "items"):
        raise reject("requires", requires, "a dict such as {'biopsy': ['scan']}")
    needs: dict[int, set[int]] = {}
    for key, wanted in () if requires is None else requires.items():
        for group in resolve_groups(layout, [key], "requires"):
            found = resolve_groups(layout, wanted, f"requires[{key!r}]")
            if len(layout.groups[group]) > 1:  # its columns come together anyway
                found -= {group}
            needs.setdefault(group, set()).update(found)
    direct = {group: sorted(needs[group]) for group in sorted(needs) if needs[group]}
    try:
        order = list(TopologicalSorter(direct).static_order())
    except CycleError as error:
        cycle = " -> ".join(repr(layout.labels[g]) for g in reversed(error.args[1]))
        raise ValueError(
            f"requires has a cycle: {cycle}, so none of these could come first. "
            "Remove a link, or take them together with feature_groups."
        ) from None
    # A fixed feature is in hand from the start, so nothing comes before it.
    direct = {group: direct[group] for group in direct if group not in layout.fixed}
    chains: dict[int, list[int]] = {}
    for group in filter(direct.__contains__, order):
        links = {far for near in direct[group] for far in [near, *chains.get(near, [])]}
        chains[group] = [link for link in order if link in links]
    return Requirements(direct, chains)
