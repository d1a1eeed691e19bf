"""The algebra of each kind of estimator.

Each folder has a table, ``MODELS``, from estimators' names to the module and class
that stand for them, so that neither is imported unless it is used.
"""
