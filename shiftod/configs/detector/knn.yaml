_target_: shiftod.baselines.KNN
