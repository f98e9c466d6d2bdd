_target_: pyod.models.inne.INNE
