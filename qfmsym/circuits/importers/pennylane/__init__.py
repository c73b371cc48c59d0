"""Read PennyLane's QNodes.

PennyLane is optional, so `from_pennylane` loads the modules that import it only when it is called.
"""
