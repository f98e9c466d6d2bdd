title: "Table 11: seconds to fit samples of Birch1 (the paper's are from another machine)"
layout: seconds
task: time
dataset: birch1
detector: [dod, mod, lof, odin, nc, knn, abod, mcd, iforest, ocsvm, pcad, que, mo_gaal]
k: 30
rows: [100, 1000, 10000, 100000]
time_cap: 60
figures: [time_over_size]
