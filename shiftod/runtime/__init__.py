"""Threads, their limits, and progress: what any long job needs, whatever it computes."""
