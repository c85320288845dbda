import math

import pytest

import pacbounds as pb

DEVIATION = pb.tail_bound("gap <= sigma*sqrt(2*ln(2*H/delta)/m)", values={"sigma": 2}, name="deviation")
TAIL = pb.tail_bound("2*H*exp(-m*eps^2/(2*sigma^2))", event="gap", values={"sigma": 2}, name="tail")


@pytest.mark.parametrize("theorem", [DEVIATION, TAIL], ids=["deviation", "tail"])
def test_bound_with_a_parameter_answers_every_question(theorem):
    def ask(question, **arguments):
        return float(question("finite(10)", theorem=theorem, **arguments).value)

    width = 2 * math.sqrt(2 * math.log(400) / 5000)
    assert ask(pb.sample_size, gap=0.1, delta=0.05) == math.ceil(800 * math.log(400))
    assert ask(pb.gap, samples=5000, delta=0.05) == pytest.approx(width)
    assert ask(pb.risk, samples=5000, mistakes=50, delta=0.05) == pytest.approx(0.01 + width)
    assert ask(pb.failure_probability, samples=5000, gap=0.1) == pytest.approx(20 * math.exp(-50 / 8))
    assert "4,794" in str(pb.compare("finite(10)", gap=0.1, delta=0.05, theorems=[theorem]))
    closed_form = pb.sample_size("finite(H)", gap="eps", delta="delta", theorem=theorem).value
    assert float(pb.evaluate(closed_form, H=10, eps=0.1, delta=0.05).value) == pytest.approx(
        800 * math.log(400)
    )


def test_deviation_bound_on_the_error():
    theorem = pb.tail_bound("error <= 2*r + 4*ln(H/delta)/m")
    size = pb.sample_size("finite(10)", error=0.1, train_error=0.02, delta=0.05, theorem=theorem).value
    assert size == math.ceil(4 * math.log(200) / 0.06)
    with pytest.raises(pb.NotApplicableError, match="not the gap"):
        pb.gap("finite(10)", samples=100, delta=0.05, theorem=theorem)


def test_weighted_union_of_deviations():
    parts = [pb.tail_bound("gap <= sqrt(ln(2*H/delta)/(2*m))", values={"H": size}) for size in (2, 1000)]
    union = pb.union_bound(parts, weights=["1/10", "9/10"])
    assert float(union.evaluate(m=500, delta=0.05).value) == pytest.approx(
        math.sqrt(math.log(2000 / 0.045) / 1000)
    )


@pytest.mark.parametrize("weights", [[0.6, 0.6], [1], [0, 1], ["w", "w"]])
def test_invalid_weights_raise(weights):
    with pytest.raises(pb.InputError, match="weight"):
        pb.union_bound([TAIL, TAIL], weights)


def test_tail_and_deviation_do_not_combine():
    with pytest.raises(pb.InputError, match="all be tails"):
        pb.union_bound([TAIL, DEVIATION])


def test_structural_risk_divides_delta_by_the_weights():
    result = pb.minimize_structural_risk(
        ["finite(10)", "finite(10^6)"],
        samples=1000,
        mistakes=[200, 20],
        delta=0.05,
        weights=["3/4", "1/4"],
        theorem="hoeffding",
    )
    assert result.index == 1
    assert float(result.value) == pytest.approx(0.02 + math.sqrt(math.log(2e6 / 0.0125) / 2000))
