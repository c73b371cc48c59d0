"""Evaluating formulas in exact numbers, balls and floats."""
