"""Users' own files. One reader serves `detect`, `filter`, `cluster` and sweeps."""
