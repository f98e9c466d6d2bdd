"""From configs and overrides to the cells of a study."""
