_target_: shiftod.ShiftFilter
center: medoid
