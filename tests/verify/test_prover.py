import errno
import json
import math
import time
from decimal import Decimal
from pathlib import Path

import pytest
import sympy

import pacbounds as pb
from pacbounds.verify.claims import build_statement
from pacbounds.verify.prover import decide_statement


@pytest.mark.parametrize(
    ("claim", "where", "integers", "status"),
    [
        ("0.1 + 0.2 == 0.3", [], [], "proved"),
        ("pi^e < e^pi", [], [], "proved"),
        ("exp(10^-60) <= 1", [], [], "refuted"),
        ("x/(1+x) <= ln(1+x) <= x", ["x > -1"], [], "proved"),
        ("(x+1)^2 == x^2 + 1", [], [], "refuted"),
        ("x^2 != 2", [], [], "refuted"),
        ("n^2 != 2", [], ["n"], "proved"),
        ("ln(x)/(x-1) <= 1/sqrt(x)", ["x > 0", "x != 1"], [], "proved"),
        ("x*y <= 1/4", ["x + y == 1"], [], "proved"),
        ("x + y <= sqrt(2)", ["x^2 + y^2 <= 1"], [], "proved"),
        ("x + y <= sqrt(2)", ["x^2 + y^2 == 1"], [], "proved"),
        ("x >= 1", ["ln(x) >= 0"], [], "proved"),
        ("x/x >= 1", [], [], "undefined"),
        ("sqrt(x)^2 >= x", [], [], "undefined"),
        ("factorial(x) >= 1/2", ["x >= 0"], [], "undefined"),
        ("Sum(1/(i-3), (i, 1, n)) < n", ["n >= 1"], ["n"], "undefined"),
        ("Sum(1/i, (i, 0, 3)) > 0", [], [], "undefined"),
        ("x^y >= 0", ["x < 0", "0 < y < 1"], [], "undefined"),
        ("(1-x)^m <= exp(-m*x)", ["0 <= x <= 1", "m >= 0"], ["m"], "proved"),
        ("(-1)^n <= 1", [], ["n"], "proved"),
        ("floor(n/2) >= (n-1)/2", [], ["n"], "proved"),
        ("kl(p, q) >= 2*(p-q)^2", ["0 <= p <= 1", "0 < q < 1"], [], "proved"),
        ("Phi(2, m) == 1 + m*(m+1)/2", ["m >= 0"], ["m"], "proved"),
        ("Bin(1, m, p) <= 1", ["m >= 1", "0 < p < 1"], ["m"], "proved"),
        ("Sum(binomial(n, i), (i, 0, n)) == 2^n", ["n >= 0"], ["n"], "proved"),
        ("ln(ε) ≤ ε − 1", ["ε > 0"], [], "proved"),
        ("E*ln(E) <= 2*E", ["E >= 1"], [], "refuted"),
        ("E*ln(E) <= 2*E", ["1 <= E <= e^2"], [], "proved"),
        ("xⁿ >= 0", ["x < 0", "n >= 1"], ["n"], "refuted"),
        ("log₂8 == 3", [], [], "proved"),
        ("ν >= v", [], [], "refuted"),
    ],
)
def test_status_of_each_kind_of_claim(claim, where, integers, status):
    assert pb.prove(claim, where, integers, 300).status == status


def test_witness_is_exact_and_printed_sides_differ():
    verdict = pb.prove("ln(x) <= x/e - 10^-20", "x > 0", timeout=60)
    assert verdict.witness["x"].is_Rational or verdict.witness["x"] == sympy.E
    left, right = map(Decimal, verdict.sides)
    assert left > right
    assert math.isclose(left, 1, rel_tol=1e-9)
    assert not verdict


@pytest.mark.parametrize(
    ("where", "integers"),
    [
        (["x > 1", "x < 1"], []),
        (["0 < x < 1"], ["x"]),
        (["exp(x) < x"], []),
        (["x > y", "y > z", "z > x"], []),
        (["x > 0", "1 > 2"], []),
    ],
)
def test_contradictory_conditions_are_reported(where, integers):
    with pytest.raises(pb.ContradictionError):
        pb.prove("x > x", where, integers, 60)


def test_sympy_assumptions_become_conditions():
    n, x = sympy.Symbol("n", integer=True, positive=True), sympy.Symbol("x")
    verdict = pb.prove(2**n >= n + 1, timeout=60)
    assert (verdict.status, verdict.where, verdict.integers) == ("proved", ("n > 0",), ("n",))
    assert pb.prove(sympy.log(x) <= x - 1, where=x > 0, timeout=60)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x + 1"], "inequality is expected"),
        ([True], "pass it as text"),
        (["x > 0", [], ["y"]], "not a variable"),
        (["x > 0", [], [], 0], "timeout"),
        (["x > 0", [], [], float("nan")], "timeout"),
        (["tau(m) > 0"], "does not support the function tau"),
        ([sympy.Symbol("e") > 0], "another name|constant"),
        (["x > 0", ["x > 1"] * 201], "200 conditions"),
        (["a+b+c+d+e >= 2", [f"{name} > 0" for name in "abcde"]], "condition on a constant"),
        (["x*pi < x", "x > 0 and 0 < pi < 1"], "condition on a constant"),
        (["n + e >= 1", "n >= 0", "n, e"], "'e' is not a variable"),
        (["eps*delta < 1", "0 < eps, delta < 1"], "two readings"),
        (["x1 >= x_1"], "mistaken"),
        (["x1 >= 0", "x_1 >= 0"], "mistaken"),
        (["ε >= 0", "ϵ >= 0"], "mistaken"),
        (["3!=7"], "factorial"),
    ],
)
def test_invalid_input_raises(arguments, message):
    with pytest.raises(pb.InputError, match=message):
        pb.prove(*arguments)


def test_unknown_verdict_reports_open_goal():
    verdict = pb.prove("Sum(1/i^2, (i, 1, n)) < pi^2/6", "n >= 1", "n", timeout=1)
    assert verdict.status == "unknown"
    assert "Sum(1/i^2" in verdict.goal


def test_commands_print_results_and_set_exit_status(cli, tmp_path):
    path = tmp_path / "proof.json"
    proved_run = cli(
        "prove", "-x^2 <= n", "--where", "n > -1", "--integers", "n", "--save", path, "--timeout", 60
    )
    assert (proved_run.status, cli("check", path).out) == (0, proved_run.out)
    assert cli("check", path, "--json").json()["cited"] == []
    assert r"\begin{document}" in cli("check", path, "--standalone").out

    path.write_text(json.dumps(json.loads(path.read_text()) | {"integers": []}))
    rejected_run = cli("check", path, "--json")
    assert (rejected_run.status, rejected_run.json()["status"]) == (1, "rejected")

    refuted_run = cli(
        "prove", "2^n >= n^2", "--where", "n >= 0", "--integers", "n", "--json", "--timeout", 60
    )
    assert (refuted_run.status, refuted_run.json()["witness"], refuted_run.json()["sides"]) == (
        1,
        {"n": "3"},
        ["8", "9"],
    )
    assert cli("prove", "1/x > 0", "--where", "x >= 0").status == 1
    assert cli("prove", "x > 0", "--where", "1 < x < 0").status == 2
    assert cli("check", tmp_path / "missing.json").status == 2
    assert (
        cli(
            "prove", "Sum(1/i^2, (i, 1, n)) < pi^2/6", "--where", "n > 0", "--integers", "n", "--timeout", 0.2
        ).status
        == 3
    )


def test_sauer_closed_form_requires_m_at_least_d():
    claim = "Phi(d, m) <= (e*m/d)^d"
    assert pb.prove(claim, "m >= d >= 1", "d, m", 60)
    assert pb.prove(claim, ["m >= 1", "d >= 1"], "d, m", 60).status == "refuted"
    left, right = map(float, pb.prove(claim, ["m == 10", "d == 50"], "d, m", 60).sides)
    assert (left, right) == (1024, pytest.approx(5.8e-14, rel=0.01, abs=0))


def test_dimension_bound_is_refuted_for_one_parameter():
    verdict = pb.prove("m <= 2*n*log2(e*n)", ["m >= 1", "n >= 1", "2^m <= (e*m)^n"], "m, n", 60)
    assert verdict.witness == {"m": 3, "n": 1}


BASEL_LEMMA = pb.Lemma("Sum(1/i^2, (i, 1, n)) < pi^2/6", "n >= 1", "n", cited="Euler")


def test_proof_from_cited_lemma_is_conditional():
    verdict = pb.prove("Sum(1/i^2, (i, 1, n)) < 1.645", "n >= 1", "n", 60, hints=pb.use(BASEL_LEMMA))
    assert (verdict.status, verdict.proof.status, bool(verdict)) == ("conditional", "conditional", False)
    assert verdict.cited == ("Euler: Sum(1/i^2, (i, 1, n)) < pi^2/6 for n >= 1, n an integer",)
    for text in (
        str(verdict),
        repr(verdict),
        verdict.latex(),
        verdict._repr_markdown_(),
        json.dumps(verdict.to_json()),
    ):
        assert "conditional" in text and "Euler" in text
    corollary = pb.prove("Sum(1/i^2, (i, 1, n)) < 1.646", "n >= 1", "n", 60, hints=pb.use(verdict))
    assert (corollary.status, corollary.cited) == ("conditional", verdict.cited)


@pytest.mark.parametrize(
    ("claim", "where", "integers", "message"),
    [
        ("1 < 0", (), (), "is false$"),
        ("2^x >= x^2", "x >= 0", "x", "false at x = 3"),
        ("ln(x) < x/e", "x > 0", (), "false at x = e"),
        ("(x^2 - 2)^2 > 0", (), (), "false at x = -?sqrt"),
        ("(x - 7)/(x - 7) > 0", (), (), "undefined at x = 7"),
    ],
)
def test_refuted_cited_lemma_raises(claim, where, integers, message):
    hint = pb.use(pb.Lemma(claim, where, integers, cited="a misprint"))
    nested_hint = pb.split("x > 1", then=pb.use(pb.Lemma("x^2 >= 0", hints=pb.have("x^2 > -1", by=hint))))
    for hints in (hint, nested_hint):
        with pytest.raises(pb.InputError, match=message):
            decide_statement(build_statement("x^2 >= 0"), [hints], 60, time.process_time)


def test_failed_save_keeps_existing_file(tmp_path, monkeypatch):
    verdict, path = pb.prove("x^2 >= 0", timeout=60), tmp_path / "proof.json"
    path.write_text("earlier")

    def fill_disk(self, *_, **__):
        self.write_bytes(b"{")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", fill_disk)
    with pytest.raises(pb.InputError, match="No space"):
        verdict.save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])
    for invalid_path in (tmp_path / "missing" / "proof.json", tmp_path, None, "a\0b"):
        with pytest.raises(pb.InputError):
            verdict.save(invalid_path)
