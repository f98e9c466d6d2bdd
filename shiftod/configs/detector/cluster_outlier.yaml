_target_: shiftod.ClusterOutlier
