"""The obligations follow the records, so that a mistyped record fails, and they agree with sampling."""

import dataclasses
import math
import re
from fractions import Fraction
from pathlib import Path

import pytest

import pacbounds as pb
from pacbounds import testing
from pacbounds.theorems.record import Claim
from proofs import index
from proofs.errata import REFUTATIONS
from proofs.obligations import (
    Derivation,
    bound_vc_dimension,
    compare_bounds,
    derive_sample_complexity,
    get_claim,
)

DERIVATIONS = index.load_derivations()
TAIL_BOUND = get_claim("baum_haussler_tail", gamma="1/2")
DIMENSION = get_claim("equivalence_growth", 1)
PHI_NET = get_claim("phi_net_capacity", "without a bias")


def edit_record(name, **change):
    return dataclasses.replace(pb.theorem(name), **change)


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"claims": (Claim("m >= 16*W/eps*ln(32/eps)", "W >= 4, eps <= 1/4"),)}, "bound"),
        ({"claims": (Claim("m >= 32*W/eps*ln(32/eps)", "W >= 4"),)}, "bound"),
        ({"failure": "8*exp(-15*W)"}, "bound"),
        ({"tolerance": "2*eps/3"}, "conditions"),
    ],
)
def test_mistyped_record_has_false_obligation(change, part):
    derivation = derive_sample_complexity(
        edit_record("holden_phi_net", **change), tail=TAIL_BOUND, growth=PHI_NET
    )
    assert pb.prove(derivation.obligations[part], timeout=60).status == "refuted"


def test_unmet_premise_condition_is_refuted():
    one_node = edit_record(
        "baum_haussler", claims=(Claim("m >= 32*W/eps*ln(32*N/eps)", "W >= 4, eps <= 1/4"),)
    )
    derivation = derive_sample_complexity(one_node, tail=TAIL_BOUND, growth=get_claim("threshold_net_growth"))
    assert pb.prove(derivation.obligations["conditions"], timeout=60).witness["N"] == 1


@pytest.mark.parametrize(
    ("derive", "message"),
    [
        (
            lambda: derive_sample_complexity("holden_phi_net", tail=get_claim("vc_uniform"), growth=PHI_NET),
            "the event",
        ),
        (lambda: derive_sample_complexity("vc_consistent", tail=get_claim("max_margin")), "the event"),
        (
            lambda: derive_sample_complexity("baum_haussler", tail=TAIL_BOUND, growth=PHI_NET),
            "not about the classes",
        ),
        (
            lambda: derive_sample_complexity("blumer", tail=get_claim("test_set", k="0")),
            "not about the classes",
        ),
        (
            lambda: derive_sample_complexity("holden_phi_net", tail=TAIL_BOUND.at(m="2*m"), growth=PHI_NET),
            "must be instantiated at",
        ),
        (
            lambda: derive_sample_complexity("holden_phi_net", tail=TAIL_BOUND, growth=PHI_NET.at(W="1")),
            "must be instantiated at",
        ),
        (
            lambda: derive_sample_complexity(
                "holden_phi_net", tail=get_claim("relative_deviation"), growth=PHI_NET
            ),
            "is unassigned",
        ),
        (
            lambda: derive_sample_complexity(
                "ghost_consistent",
                tail=get_claim("ghost_moment", k="0", g="eps*m"),
                growth=get_claim("sauer"),
            ),
            "an integer for g",
        ),
        (lambda: compare_bounds(get_claim("sauer"), get_claim("finite_class")), "not an upper bound on tau"),
        (lambda: Derivation((get_claim("equivalence_growth"),), (), {}), "omits a claim"),
        (lambda: Derivation((get_claim("sauer_polynomial", d="2"),), (), {}), "only a special case"),
        (
            lambda: compare_bounds(get_claim("sauer_polynomial"), get_claim("sauer", m="1")),
            "must be instantiated at",
        ),
        (
            lambda: bound_vc_dimension(DIMENSION, get_claim("equivalence_growth", 2, W="1")),
            "must be instantiated at",
        ),
    ],
)
def test_derivation_that_does_not_imply_its_record_raises(derive, message):
    with pytest.raises(ValueError, match=message):
        derive()


@pytest.mark.parametrize("examples", [25, pytest.param(600, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", DERIVATIONS)
def test_obligations_hold_at_sampled_points(name, examples):
    for obligation in DERIVATIONS[name].obligations.values():
        statement = obligation.statement
        report = testing.assert_holds(
            statement.claim, statement.where, statement.integers, examples=examples, digits=9
        )
        assert report.held > 5


def test_ghost_consistent_needs_less_than_half_of_vc_consistent():
    values = {"d": 200, "eps": 0.1, "delta": 0.05}
    size = pb.theorem("ghost_consistent").evaluate(**values).value
    assert size == math.ceil(12.5 * (200 * math.log(50) + math.log(100))) == 9838
    assert 2 * size < pb.theorem("vc_consistent").evaluate(**values).value


@pytest.mark.parametrize("d", [1, 2, 5, 40])
@pytest.mark.parametrize("eps", ["1/50", "1/3", "999/1000"])
@pytest.mark.parametrize("delta", ["1/1000000", "999/1000"])
def test_ghost_consistent_holds_in_exact_arithmetic(d, eps, delta):
    m = pb.theorem("ghost_consistent").evaluate(d=d, eps=eps, delta=delta).value
    g = math.ceil(Fraction(eps) * m)
    dichotomy_bound = sum(math.comb(m + g, i) for i in range(d + 1))
    assert dichotomy_bound <= Fraction(delta) * math.comb(m + g, g) * Fraction(eps) ** g


@pytest.mark.parametrize("refutation", REFUTATIONS, ids=lambda refutation: refutation.where)
def test_each_printed_form_is_refuted(refutation):
    assert refutation.get_verdict().status == "refuted"
    assert pb.prove(refutation.printed, timeout=60).status == "refuted"


def test_tail_at_witness_matches_manual():
    assert float(REFUTATIONS[0].get_verdict().sides[0]) == pytest.approx(1.85e27, rel=0.005)


def test_every_inequality_erratum_has_refutation():
    refuted_errata = {refutation.erratum for refutation in REFUTATIONS}
    unrefuted_errata = [erratum.where for erratum in pb.errata() if erratum not in refuted_errata]
    assert unrefuted_errata == ["Holden 5.2.4", "Holden eq 6.50", "Holden table 6.2"]


def test_manual_lists_each_theorem_under_its_status():
    page = (Path(__file__).parents[2] / "docs" / "proofs.md").read_text(encoding="utf-8")
    sections = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", page, re.M | re.S))
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", sections["What is proved"], re.M))
    assert {name: re.findall(r"`(\w+)`", cell) for name, cell in rows.items()} == {
        name: list(dict.fromkeys(premise.record.name for premise in derivation.premises))
        for name, derivation in DERIVATIONS.items()
    }
    cited_names = {theorem.name for theorem in pb.catalogue() if theorem.status == "cited"}
    assert set(re.findall(r"`(\w+)`", sections["What stays cited"])) == cited_names
