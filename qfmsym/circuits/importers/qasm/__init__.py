"""Reading OpenQASM 3. The language's reference parser gives the syntax tree, and these modules its meaning.

Qiskit's converter is not used, because it departs from the specification in slices, in divisions and in phases.
"""
