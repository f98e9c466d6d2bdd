"""k-means, random swap and the cluster-outlier algorithm."""
