_target_: sklearn.cluster.KMeans
init: random
n_init: 1
