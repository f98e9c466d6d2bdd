defaults: [table9, _self_]
title: "Table 10: AUC on the real sets with k = 2 round(5 log10(n) / 2) + 1"
k: odd_five_log
