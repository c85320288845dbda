"""Regenerate the figures of docs/comparing.md from its commands: python -m docs.remake.figures"""

import contextlib
import re
import shlex
import sys
from pathlib import Path

from pacbounds.cli.app import run

DOCS_DIRECTORY = Path(__file__).parents[1]

if __name__ == "__main__":
    page = (DOCS_DIRECTORY / "comparing.md").read_text(encoding="utf-8")
    with contextlib.chdir(DOCS_DIRECTORY / "figures"):
        for command in re.findall(r"^\$ pacbounds (.* --plot .*)$", page, re.M):
            if exit_code := run(shlex.split(command)):
                sys.exit(exit_code)
