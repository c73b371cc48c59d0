"""The sources and our own results as checked claims, and the paper's figures."""
