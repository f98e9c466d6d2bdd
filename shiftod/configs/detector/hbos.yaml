_target_: pyod.models.hbos.HBOS
