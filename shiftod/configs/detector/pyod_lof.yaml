_target_: pyod.models.lof.LOF
