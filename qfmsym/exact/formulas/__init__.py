"""Generating functions, kernels, closed forms and recurrences."""
