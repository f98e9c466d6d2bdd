_target_: shiftod.baselines.KNN
n_neighbors: up_to_100
