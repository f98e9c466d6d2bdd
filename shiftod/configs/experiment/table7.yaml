title: "Table 7: the fewest iterations within 0.005 of the best mean AUC on S1, picked with the labels, and the curves"
layout: fewest_iterations
dataset: s1
detector: [dod, mod]
k: 30
iterations: range(1,11)
outliers: [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128]
seed: range(99)
