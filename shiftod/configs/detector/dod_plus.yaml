_target_: shiftod.DODPlus
