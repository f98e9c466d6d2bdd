"""The stages of Gupta and Bhargava's cluster-outlier algorithm."""
