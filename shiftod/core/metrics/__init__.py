"""A space for each metric: how its points are stored, measured and searched. See `neighbors.space`."""
