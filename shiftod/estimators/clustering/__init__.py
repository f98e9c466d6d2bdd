"""The clusterers, and the centroid index that compares their results."""
