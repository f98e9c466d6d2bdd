_target_: pyod.models.knn.KNN
