_target_: shiftod.baselines.ABOD
