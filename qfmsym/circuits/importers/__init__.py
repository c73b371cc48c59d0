"""Circuits from PennyLane, Qiskit and OpenQASM."""
