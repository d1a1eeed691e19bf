"""Feature selection and per-row feature buying for scikit-learn."""

__version__ = "0.1.0"
