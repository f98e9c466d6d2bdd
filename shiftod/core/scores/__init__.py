"""From neighbours and columns to outlier scores."""
