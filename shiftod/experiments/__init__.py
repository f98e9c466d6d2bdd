"""Studies: a grid of cells, the runner, the result store, and the tables and figures made from it."""
