_target_: shiftod.baselines.ORC
