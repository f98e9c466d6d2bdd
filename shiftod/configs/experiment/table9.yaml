title: "Table 9: AUC on the real sets with k = 6 log10(n)"
layout: best_auc
dataset: real
detector: [dod_plus, mod_plus, dod, mod, lof, odin, nc, knn, abod]
k: six_log
