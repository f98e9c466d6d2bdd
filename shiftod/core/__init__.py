"""The computations under the estimators: arrays in, arrays out.

Each folder imports only from those below it:

- `scores`, `cluster`: the methods themselves, such as mean shift, LOF and k-means.
- `metrics`: a *space* for each metric, which says how its points are stored, measured and searched.
- `vector_search`, `string_search`: exact searches for the nearest neighbours.
- `neighbors`: distinct points, neighbour graphs and the tie rule, whatever the metric.
- `simd`: fixed-width vectors for the *kernels*, which are the functions that Numba compiles. See `jit`.
"""
