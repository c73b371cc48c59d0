"""The algebra of Pauli strings: their product, their sums, and matrices written as such sums."""
