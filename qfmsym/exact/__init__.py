"""Generating functions, kernels, recurrences and exact profiles."""
