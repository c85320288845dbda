"""One module for each family of commands. Its `COMMANDS` table maps each command's name to its function.

`--help` imports every module here, so each imports sympy and numpy lazily.
"""
