"""Scoring a subset by fitting the real estimator, here or on workers."""
