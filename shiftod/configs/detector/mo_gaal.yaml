_target_: shiftod.baselines.MOGAAL
