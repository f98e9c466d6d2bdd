title: "Fig. 14: AUC over k on Pima"
layout: none
figures: [fig14]
dataset: pima
detector: [dod_plus, mod_plus, dod, mod, lof, odin, nc, knn, abod]
k: range(2,101)
