defaults: [table5, _self_]
title: "Table 8: DOD's mean AUC on Countries by iterations, at Table 5's k, picked with the labels, and its SD"
layout: iterations_by_percent
detector: dod
iterations: [1, 2, 3]
