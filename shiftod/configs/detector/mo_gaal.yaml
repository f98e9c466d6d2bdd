_target_: shiftod.baselines.MOGAAL
_k_: null  # its k counts generators, and not neighbours
