_target_: shiftod.MODPlus
