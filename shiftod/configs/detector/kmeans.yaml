_target_: sklearn.cluster.KMeans
init: random  # one random start, as in the first paper
n_init: 1
