"""`python -m circuitnet` is the command line."""

from circuitnet.cli import main

main()
