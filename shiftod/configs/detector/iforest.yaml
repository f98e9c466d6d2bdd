_target_: pyod.models.iforest.IForest
