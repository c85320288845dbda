import pytest

import pacbounds as pb
from tests.verify import oracle

MODEL_LABELLED_CLAIMS = oracle.load_claims("model_labelled_claims")
# The claims that docs/prover.md lists as unknown.
UNKNOWN = {
    "sauer_shifted_factorial",
    "harmonic_lower_big",
}
EXTERNAL_CLAIMS = oracle.load_claims("external_claims")
UNKNOWN_EXTERNAL = {
    "mo-int-P11",
    "mo-int-P20",
    "abs_log_sub_add_sum_range_le",
    "kaufman16a-lemma-22",
    "two-variable-problem-3-weak",
}


def assert_correct_verdict(case):
    verdict = pb.prove(case["claim"], case["where"], case["integers"], timeout=300)
    assert verdict.status == oracle.STATUS_BY_TRUTH[case["truth"]]
    if verdict:
        assert pb.check(verdict.certificate).claim == case["claim"]
    else:
        assert oracle.satisfies_conditions(case, verdict.point)
        assert oracle.decide_relation(case["claim"], verdict.point) == case["truth"]
    return verdict


@pytest.mark.parametrize("case", oracle.load_claims("published_claims"), ids=lambda case: case["name"])
def test_published_claims_are_decided_without_hints(case):
    assert bool(assert_correct_verdict(case).cited) == case["name"].startswith("stirling")


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [c for c in MODEL_LABELLED_CLAIMS if c["name"] not in UNKNOWN], ids=lambda case: case["name"]
)
def test_model_labelled_claims_are_decided_without_hints(case):
    assert_correct_verdict(case)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [c for c in EXTERNAL_CLAIMS if c["name"] not in UNKNOWN_EXTERNAL], ids=lambda case: case["name"]
)
def test_external_claims_are_proved_without_hints(case):
    assert_correct_verdict(case)


@pytest.mark.parametrize("bound", ["exp(-m*kl(k/m, p))", "exp(-(m*p - k)^2/(2*m*p))"])
def test_chernoffs_bounds_on_the_lower_tail_need_no_hints(bound):
    assert pb.prove(f"Bin(k, m, p) <= {bound}", ["m >= 1", "0 < p < 1", "0 <= k <= m*p"], "k, m", 60)


def test_sample_complexity_follows_from_sauer_sum_without_hints():
    where = ["d >= 1", "0 < eps < 1", "0 < delta < 1", "m >= 8/eps*(ln(4/delta) + d*ln(16/eps))"]
    assert pb.prove("4*Phi(d, 2*m)*exp(-eps*m/4) <= delta", where, "d, m", 60)


def test_kl_condition_is_weakened_by_one_lemma():
    verdict = pb.prove("q <= p + sqrt(2*p*c) + 2*c", ["0 < p <= q < 1", "c >= 0", "kl(p, q) <= c"], (), 60)
    assert [step["rule"] for step in verdict.certificate["steps"]].count("lemma") == 1
