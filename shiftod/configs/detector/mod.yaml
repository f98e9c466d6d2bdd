_target_: shiftod.MOD
