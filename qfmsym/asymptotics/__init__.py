"""Cumulants and the Gaussian limit."""
