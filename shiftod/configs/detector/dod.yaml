_target_: shiftod.DOD
