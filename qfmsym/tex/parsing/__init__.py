"""From LaTeX to a tree: spellings, tokens and the grammar."""
