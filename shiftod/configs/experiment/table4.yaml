title: "Table 4: AUC on the real sets at the best k, picked with the labels"
layout: best_auc
dataset: real
detector: [dod_plus, mod_plus, dod, mod, lof, odin, knn, mcd, iforest, ocsvm, pcad]
k: range(2,101)
