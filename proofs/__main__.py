"""Rebuilds, replays or typesets the proofs of the catalogue."""

import argparse
import json
import sys
from pathlib import Path

from pacbounds.errors import PacboundsError
from pacbounds.theorems.record import CATALOGUE
from pacbounds.theorems.status import CERTIFICATE_DIRECTORY, INDEX, get_status
from pacbounds.verify import CertificateError
from proofs import index
lazy from proofs.latex import write_pdf
lazy from proofs.search import build_certificates


def build_proofs(names: list[str], directory: Path) -> None:
    derivations = index.load_derivations()
    for name in sorted(set(names) - set(derivations)):
        raise PacboundsError(f"there is no proofs/{name}.py; there are files for {', '.join(derivations)}")
    directory.mkdir(parents=True, exist_ok=True)
    for name in names or derivations:
        build_certificates(derivations[name], directory)
        print(f"{name}: proved", flush=True)
    index.write_index(directory)


def check_proofs(directory: Path) -> None:
    if index.build_index(directory) != json.loads((directory / INDEX).read_text(encoding="utf-8")):
        raise CertificateError(f"{INDEX} is out of date; run python -m proofs build")
    for name, derivation in index.load_derivations().items():
        print(f"{name}: {get_status(derivation.theorem, CATALOGUE, directory).explanation}")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m proofs", description=__doc__)
    parser.add_argument(
        "--directory", type=Path, default=CERTIFICATE_DIRECTORY, help="the directory of the certificates"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    rebuild = commands.add_parser("build", help="search for the proofs, and write the certificates")
    rebuild.add_argument("names", nargs="*", help="theorems to rebuild; by default, all")
    commands.add_parser("check", help="replay the certificates against the catalogue")
    pdf = commands.add_parser("pdf", help="replay the certificates, and typeset them with pdflatex")
    pdf.add_argument("output", type=Path, nargs="?", default=Path("proofs.pdf"))
    pdf.add_argument("--steps", action="store_true", help="add every step that the kernel takes")
    options = parser.parse_args(arguments)
    try:
        if options.command == "build":
            build_proofs(options.names, options.directory)
        elif options.command == "check":
            check_proofs(options.directory)
        else:
            write_pdf(options.output, options.directory, steps=options.steps)
    except (PacboundsError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
