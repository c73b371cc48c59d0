"""``python -m qfmsym.cli``."""

from qfmsym.cli import main

main()
