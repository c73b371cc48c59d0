"""Reading LaTeX: tokens, a grammar for lark, and the meaning of its trees.

The text is never evaluated as code.
"""
