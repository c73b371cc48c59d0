"""A simulator modulo a prime, which is kept apart as an independent check."""
