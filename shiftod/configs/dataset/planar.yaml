# The first paper's eleven two-dimensional sets.
members: [sipu, xor]
