import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("command", "value"),
    [
        ('samples "phi_net(200)" --error 1/4 --train-error 12.5% --delta "8*exp(-300)"', 31_090),
        ('samples "phi_net(200)" --error 0.1 --delta 0.05 --learner max-margin', 2236),
        (
            'samples "growth(m**10)" --gap 0.05 --delta 0.05 --tail "4*tau(2*m)*exp(-ε^2*m/8)" --event gap',
            452_957,
        ),
        ('risk "finite(1)" --samples 1 --mistakes 0 --delta 0.05', "0.95"),
        ('failure "finite(1)" --samples 10 --mistakes 1 --error 1/2', "0.0107421875"),
        ('gap "vc(50)" --samples 10_000 --delta 0.05 --theorem vc_uniform --digits 5', "0.52993"),
        ('largest "phi_net(W)" --samples 124212 --error 1/4 --delta 0.05 --theorem holden_phi_net', 200),
        ('largest "phi_net(W)" --samples 124,212 --error 1/4 --delta 0.05 --theorem holden_phi_net', 200),
        ('capacity "halfspaces(2)" --samples 4', 14),
        ("show holden_phi_net W=200 eps=1/4", 124_212),
        ("show equivalence_product m=5 n_i=3,2 c_i=2,1", 920),
        ('eval "-x + 7" x=2', 5),
        ('solve "x^2 = 4" --for x', 2),
    ],
)
def test_answers_are_printed_in_each_format(cli, command, value):
    arguments = shlex.split(command)
    assert cli(*arguments, "--json").json()["value"] == value
    assert cli(*arguments).status == 0
    assert cli(*arguments, "--latex").out.startswith(r"\[")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ('samples "vc(10)" --error 0.1 --delta 95', "for 95% confidence, write 5%"),
        ('samples "vc(10)" --error 10 --delta 0.05', "write 10%"),
        ('samples "vc(10)" --error 0.1', "delta is required"),
        ('samples "vc(10)" --error 0,100 --delta 0.05', "decimal point"),
        ('capacity "vc(10)" --samples 12,34', "decimal point"),
        ('samples "vc(10)" --error 0.1 --gap 0.1 --delta 0.05', "exactly one of"),
        ('samples "vc(10)" --error 0.1 --train-error 0.2 --delta 0.05', "below error"),
        ('samples "vc(2.5)" --error 0.1 --delta 0.05', "integer"),
        ('samples "vc(10**10**10)" --error 0.1 --delta 0.05', "too large"),
        ('samples "phinet(3)" --error 0.1 --delta 0.05', "did you mean phi_net"),
        ('samples "vc(1, 2)" --error 0.1 --delta 0.05', "vc(d)"),
        ('samples "vc(10)" --error 0.1 --delta 0.05 --theorem vc_consistant', "did you mean vc_consistent"),
        ('samples "phi_net(3)" --error 0.1 --delta 0.05 --theorem holden_phi_net', "W >= 4, and here W = 3"),
        ('samples "phi_net(4)" --error 0.1 --delta 0.001 --theorem holden_phi_net', "8*exp(-1.5*W) <= delta"),
        ("samples \"__import__('os').getcwd()\" --error 0.1 --delta 0.05", "a class such as"),
        ("samples \"growth('open(1)')\" --error 0.1 --delta 0.05", "not a known function"),
        ('samples "threshold_net(5, 50)" --error 0.1 --delta 0.05', "the order is weights, nodes"),
        ('risk "vc(10)" --samples 10 --mistakes 11 --delta 0.05', "more mistakes than examples"),
        ('risk "vc(10)" --samples 10 --delta 0.05', "give the mistakes"),
        ('risk "vc(10)" --samples 1e500 --mistakes 0 --delta 0.05', "at most 10^400"),
        ('risk "vc(10)" --sample 10', "--samples"),
        ("show sauer d=3", "needs a value for m"),
        ("show sauer d=3 n=4", "no symbol 'n'"),
        ("show sauer d", "W=200"),
        ('compare "vc(3)" --gap 0.1 --delta 0.05 --plot out.txt', ".png"),
        ('eval "1/0"', "divides by zero"),
        ('eval "x\x1b[31m"', "cannot read"),
    ],
)
def test_invalid_input_prints_one_error_line(cli, command, cause):
    run = cli(*shlex.split(command))
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err and "\x1b" not in run.err


@pytest.mark.parametrize(
    ("command", "heavy"),
    [
        ("--help", "sympy numpy flint"),
        ("samples vc(5) --error 0.1 --delta 0.05", "numpy scipy numba matplotlib hypothesis"),
    ],
)
def test_large_libraries_are_imported_lazily(command, heavy):
    program = "import sys; from pacbounds.cli.app import run; run(sys.argv[1:]); print(*sys.modules)"
    process = subprocess.run(
        [sys.executable, "-c", program, *command.split()], capture_output=True, text=True, check=True
    )
    assert not set(heavy.split()) & set(process.stdout.splitlines()[-1].split())


def test_version_matches_project_version(cli):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    assert cli("--version").out == f"pacbounds {project['project']['version']}\n"


def test_missing_lower_bound_suggests_an_independent_basis(cli):
    question = "--error", "0.01", "--delta", "0.01"
    assert "independent=True" in cli("samples", "phi_net(200)", *question).out
    assert "independent=True to" not in cli("samples", "phi_net(1, independent=True)", *question).out
