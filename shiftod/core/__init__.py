"""Arrays in, arrays out: neighbour search, shifting and the kernels under them."""
