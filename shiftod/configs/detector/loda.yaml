_target_: pyod.models.loda.LODA
