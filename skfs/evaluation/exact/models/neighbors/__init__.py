"""Nearest neighbours, whose distances add over columns."""

MODELS = {
    "KNeighborsClassifier": ("_neighbors", "NeighborsModel"),
    "KNeighborsRegressor": ("_neighbors", "NeighborsModel"),
}
