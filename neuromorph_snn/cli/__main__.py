"""Runs the command line as ``python -m neuromorph_snn.cli``."""

from neuromorph_snn.cli import main

main(prog_name="neuromorph-snn")
