"""Check what users pass, and turn it into the points that kernels take."""
