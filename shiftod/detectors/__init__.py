"""Detectors by name: find them, build them, and run many on one search."""
