_target_: shiftod.baselines.ODIN
