"""Screening: a quick stand-in model shortlists candidates for the real one."""

from ._importances import Importances
from ._screen import Screen, screens

__all__ = ["Importances", "Screen", "screens"]
