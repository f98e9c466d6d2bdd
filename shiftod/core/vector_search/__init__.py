"""Exact search for the nearest vectors, in a kd-tree or by tiles of matrix products. Start with `index`."""
