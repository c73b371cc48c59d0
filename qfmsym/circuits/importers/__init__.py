"""Read circuits from PennyLane, Qiskit and OpenQASM, with a folder for each."""
