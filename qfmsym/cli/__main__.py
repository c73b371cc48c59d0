from qfmsym.cli import main

main()
