"""Compute a study's cells, here or on a cluster, and store them."""
