title: Mean AUC over k = 5 to 100 and three draws of the outliers
layout: mean_auc
figures: [auc_over_k]
dataset: [bundled, noisy_xor]
detector: [mod, mod_plus, dod, dod_plus, knn, lof, odin, iforest, mcd, ocsvm, pcad]
k: range(5,101,5)
seed: range(3)
