"""Read OpenQASM 3. Its reference parser gives the syntax tree, and these modules give the meaning.

Qiskit's converter is not used, because it departs from the specification in slices, in divisions
and in phases.
"""
