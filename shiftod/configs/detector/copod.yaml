_target_: pyod.models.copod.COPOD
