"""Which rows train and which test: folds, and rows left out."""
