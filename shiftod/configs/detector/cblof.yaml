_target_: pyod.models.cblof.CBLOF
