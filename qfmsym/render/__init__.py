"""LaTeX documents, plots and tables."""
