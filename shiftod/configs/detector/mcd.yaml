_target_: pyod.models.mcd.MCD
