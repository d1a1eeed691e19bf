"""``search="auto"``: a choice among a few paths, made on rows that they never saw."""

from ._search import Auto, HeldOut
