"""The look that the figures and pages of studies and of `detect` share."""
