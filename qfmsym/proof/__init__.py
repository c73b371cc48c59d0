"""Verdicts, derivations, checking identities, and evaluating formulas. Nothing here knows any physics."""
