"""Redundancies for many layers: the Gaussian limit, its corrections and proven enclosures."""
