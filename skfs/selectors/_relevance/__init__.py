"""Which features matter at all, with false discoveries under control."""

from ._result import Relevance
from ._selector import RelevanceSelector, relevance
