_target_: pyod.models.ecod.ECOD
