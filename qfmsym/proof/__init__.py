"""Verdicts, derivations and the methods that decide a claim. Nothing here knows any physics."""
