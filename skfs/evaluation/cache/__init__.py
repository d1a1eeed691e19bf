"""Scores on disk, for ``memory=``."""
