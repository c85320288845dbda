import pytest

import pacbounds as pb
from pacbounds.verify import Lemma, chain, have, induction, monotone, split, substitute, use

TANGENT = Lemma("ln(x) <= a*x - ln(a) - 1", ["a > 0", "x > 0"])


def list_proof_rules(claim, where, hints, integers=()):
    verdict = pb.prove(claim, where, integers, 60, hints=hints)
    assert verdict, repr(verdict)
    return [step["rule"] for step in verdict.certificate["steps"]]


@pytest.mark.parametrize(
    ("hints", "rule"),
    [
        (substitute("m", u="m/d"), "substitute"),
        ([substitute(m="u*d"), have("ln(m/d) <= u - 1")], "substitute"),
        (split("m <= d", then=monotone("m"), otherwise=monotone("m", "d")), "split"),
        (use(TANGENT, x="m", a="1/d"), "lemma"),
        (
            chain("d*ln(e*m/d)", "== d + d*ln(m/d)", "<= d + d*(m/d - 1)", use(TANGENT, x="m/d", a=1), "= m"),
            "have",
        ),
    ],
)
def test_hint_determines_first_step(hints, rule):
    assert list_proof_rules("d*ln(e*m/d) <= m", ["d > 0", "m > 0"], hints)[0] == rule


def test_induction_hint_determines_first_step():
    assert list_proof_rules("2^n >= n^2", "n >= 4", induction("n"), "n")[0] == "induction"


def test_chain_with_one_strict_link_is_strict():
    assert list_proof_rules("ln(x) < x", "x > 0", chain("ln(x) <= x - 1 < x")) == [
        "have",
        "add",
        *list_proof_rules("ln(x) <= x - 1", "x > 0", ()),
        "evident",
        "evident",
    ]


def test_closed_form_follows_from_tail_bound():
    where = ["d >= 1", "0 < eps < 1", "0 < delta < 1", "0 < gamma <= 1"]
    size = "m >= (4*ln(4/delta) + 6*d*ln(4/(gamma^({}/3)*eps)))/(gamma^2*eps*(1 - sqrt(eps)))"
    claim, hint = (
        "4*(2*e*m/d)^d*exp(-gamma^2*eps*m/4) <= delta",
        use(TANGENT, x="m", a="gamma^2*eps^(3/2)/(4*d)"),
    )
    assert "lemma" in list_proof_rules(claim, [*where, size.format(4)], hint, "d, m")
    assert pb.prove(claim, [*where, size.format(2)], "d, m", 60, hints=hint).status == "refuted"


def test_verdict_used_as_lemma_propagates_citations():
    stirling_verdict = pb.prove("factorial(n) >= sqrt(2*pi*n)*(n/e)^n", "n >= 1", "n", 60)
    verdict = pb.prove(
        "factorial(2*k) >= (2*k/e)^(2*k)", "k >= 1", "k", 60, hints=use(stirling_verdict, n="2*k")
    )
    assert verdict.cited == stirling_verdict.cited != ()


@pytest.mark.parametrize(
    "hint", [have("ln(x) <= x - 2"), use(TANGENT, a="1 - x"), use(Lemma("x >= 1", "x > 0"))]
)
def test_false_hint_gives_unknown_with_failing_point(hint):
    verdict = pb.prove("ln(x) < x", "x > 0", timeout=60, hints=hint)
    assert verdict.status == "unknown"
    assert "fails near x = " in verdict.reason


@pytest.mark.parametrize(
    ("make_hint", "message"),
    [
        (lambda: "x > 1", "is not a hint"),
        (lambda: use(TANGENT, y=1), "no variable 'y'"),
        (lambda: use(TANGENT), "'a', which is not a variable"),
        (lambda: use(pb.prove("x > 0")), "refuted"),
        (lambda: use(Lemma("x > 1", cited="a misprint")), "is false at x = "),
        (lambda: chain("x <= 2*x", ">= 0"), "same direction"),
        (lambda: split("0 < x < 1"), "one inequality"),
        (lambda: substitute(x="2*x"), "one new variable"),
    ],
)
def test_malformed_hint_raises(make_hint, message):
    with pytest.raises(pb.InputError, match=message):
        pb.prove("ln(x) < x", "x > 0", timeout=60, hints=make_hint())
