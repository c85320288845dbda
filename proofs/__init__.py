"""Machine-checked derivations, one file for each result. `python -m proofs --help` lists the commands."""
