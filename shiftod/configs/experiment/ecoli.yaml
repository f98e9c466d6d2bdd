title: "The second paper's Ecoli table, as medians over the seeds, and each seed's mean F1 on the three largest classes"
layout: ecoli
task: match_classes
dataset: ecoli
detector: [cluster_outlier, kmeans]
n_clusters: 5
seed: range(20)
