title: "Table 3: mean centroid index on the two-dimensional sets (the _filter rows, orc and cluster_outlier are ours)"
layout: centroid_index
task: cluster
dataset: planar
detector: [none, dod, mod, dod_filter, mod_filter, lof, odin, nc, knn, mcd, iforest, ocsvm, pcad, orc, cluster_outlier]
k: 30
outliers: [0, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128]
clusterer: [random_swap, kmeans]
n_swaps: 5000
# OCSVM is quadratic and MCD slow: they are fitted on a sample, and score every row.
mcd._max_rows_: 3000
ocsvm._max_rows_: 3000
