"""Reading numbers exactly, the lattice, `Encoding` and the named families."""
