_target_: shiftod.baselines.QUE
