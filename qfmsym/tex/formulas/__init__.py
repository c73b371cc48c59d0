"""From a tree to the SymPy formula that it stands for."""
