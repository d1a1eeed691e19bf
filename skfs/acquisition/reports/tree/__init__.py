"""A small tree in a policy's place: how it is found, read, stored and run."""

from ._distill import distill
from ._tree import PolicyTree
from ._wording import Clause, clauses
