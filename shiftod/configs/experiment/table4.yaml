title: "Table 4: AUC on the real sets at the best k, picked with the labels"
layout: table4
dataset: real
detector: [dod_plus, mod_plus, dod, mod, lof, odin, nc, knn, abod, mcd, iforest, ocsvm, pcad, que, mo_gaal]
k: range(2,101)
