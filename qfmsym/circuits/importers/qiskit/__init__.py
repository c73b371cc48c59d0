"""Read Qiskit's circuits. Its matrices and Pauli strings have qubit 0 last, and ours have it first.

Qiskit is optional, so `from_qiskit` loads the modules that import it only when it is called.
"""
