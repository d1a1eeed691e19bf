"""From responses known within bounds to scores known within bounds."""

from ._scorers import Scoring, find_metric
