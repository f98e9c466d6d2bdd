title: "Table 11: seconds to fit samples of Birch1 (the paper's are from another machine)"
layout: seconds
task: time
dataset: birch1
detector: [dod, mod, lof, odin, knn, mcd, iforest, ocsvm, pcad]
k: 30
rows: [100, 1000, 10000, 100000]
time_cap: 60
