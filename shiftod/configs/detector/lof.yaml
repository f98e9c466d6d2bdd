_target_: shiftod.baselines.LOF
