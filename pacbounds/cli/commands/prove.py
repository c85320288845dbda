"""`pacbounds prove` and `pacbounds check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pacbounds.cli.output import (
    ExitCode,
    JsonFlag,
    LatexFlag,
    StandaloneFlag,
    print_json,
    print_result,
    sanitize_terminal_text,
)
lazy from pacbounds.verify import checker, prover
lazy from pacbounds.verify.certificate import CertificateError

Timeout = Annotated[float, typer.Option(help="The time limit, in seconds.")]
_EXIT_CODES = {
    "proved": ExitCode.ANSWERED,
    "conditional": ExitCode.CONDITIONAL,
    "refuted": ExitCode.REFUTED,
    "undefined": ExitCode.REFUTED,
    "unknown": ExitCode.UNKNOWN,
}


def prove(
    claim: Annotated[str, typer.Argument(help='An inequality, such as "log(1+x) <= x".')],
    where: Annotated[
        list[str] | None, typer.Option(help='A condition, such as "x > -1". May be repeated.')
    ] = None,
    integers: Annotated[
        list[str] | None, typer.Option("--integers", "--integer", help="Integer variables, such as n,k.")
    ] = None,
    timeout: Timeout = 5,
    save: Annotated[Path | None, typer.Option(help="Write the certificate of a proof to this file.")] = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> ExitCode:
    """Prove or refute an inequality over its entire domain."""
    verdict = prover.prove(claim, where, integers, timeout)
    if save and verdict.certificate:
        verdict.save(save)
    elif save:
        print(
            sanitize_terminal_text(f"pacbounds: only a proof has a certificate, so {save} was not written"),
            file=sys.stderr,
        )
    print_result(verdict, as_json=as_json, latex=latex, standalone=standalone)
    return _EXIT_CODES[verdict.status]


def check(
    certificate: Annotated[Path, typer.Argument(help="A file written by prove --save.")],
    timeout: Timeout = 60,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> ExitCode:
    """Replay a certificate without search, and list the lemmas that it cites."""
    try:
        proof = checker.check(certificate, timeout=timeout)
    except CertificateError as error:
        if as_json:
            print_json({"status": "rejected", "reason": str(error)})
        print(f"pacbounds: {sanitize_terminal_text(str(error))}", file=sys.stderr)
        return ExitCode.REFUTED
    print_result(proof, as_json=as_json, latex=latex, standalone=standalone)
    return _EXIT_CODES[proof.status]


prove.takes_formula = True  # type: ignore[attr-defined]
COMMANDS = {"prove": prove, "check": check}
