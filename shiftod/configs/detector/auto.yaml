_target_: shiftod.AutoShift
_scaling_: never  # it does its own
