_target_: shiftod.ShiftFilter
