"""Exact search for the nearest strings, by edit distance."""
