"""Circuits for PennyLane, Qiskit and ``sympy.physics.quantum``."""
