"""Scores for subsets of features."""
