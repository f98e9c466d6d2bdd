title: "Table 5: mean AUC over five draws of Countries at the best k, picked with the labels, and its SD"
layout: best_k_by_percent
dataset: countries
detector: [dod_plus, dod, knn, odin]
k: range(2,101)
outliers: [10, 20, 30, 40]
seed: range(5)
