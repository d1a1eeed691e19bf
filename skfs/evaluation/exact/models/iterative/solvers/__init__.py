"""The steps of each solver, for a batch of subsets at once."""
