"""Circuits for PennyLane and Qiskit."""
