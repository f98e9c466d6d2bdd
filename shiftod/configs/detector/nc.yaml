_target_: shiftod.baselines.NC
