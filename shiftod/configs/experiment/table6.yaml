title: "Table 6: scores of the toy words with 4 neighbours (the paper's DOD+, KNN and ODIN are defined otherwise)"
layout: scores
task: list_scores
dataset: toy_words
detector: [dod_plus, dod, knn, odin]
k: 4
