"""Carrying sums of Pauli strings through a circuit."""
