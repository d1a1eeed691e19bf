"""Which rows train and which test: folds, trials, and rows left out."""
