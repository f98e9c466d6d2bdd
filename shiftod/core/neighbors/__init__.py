"""Distinct points, neighbour graphs and the tie rule, whatever the metric."""
