_target_: shiftod.RandomSwap
