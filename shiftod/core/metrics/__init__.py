"""A space for each distance: how its points are stored, measured and searched."""
