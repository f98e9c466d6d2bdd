"""The papers' methods as scikit-learn estimators: validation, thresholds and fitted attributes."""
