"""Neighbour graphs and the tie rule, whatever the distance."""
