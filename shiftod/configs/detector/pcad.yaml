_target_: pyod.models.pca.PCA
