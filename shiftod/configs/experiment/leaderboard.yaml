title: "ADBench without labels or tuning, on at most 10,000 rows a set"
layout: leaderboard
figures: [critical_difference]
dataset: adbench
skip_missing: true
rows: 10000
detector: [auto, mod, mod_plus, dod, dod_plus, knn100,
  iforest, ecod, copod, hbos, pyod_knn, pyod_lof, mcd, ocsvm, pcad, cblof, inne, loda]
alone: true
