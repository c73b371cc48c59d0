"""Printing as text and as LaTeX, tables, and line breaking."""
