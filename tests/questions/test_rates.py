"""A training error that is a float stands for the count that produced it."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import beta

import pacbounds as pb


@pytest.mark.parametrize(
    ("rate", "samples", "mistakes"),
    [
        (1 - 0.95, 100, 5),
        (1 / 11, 11, 1),
        (np.float32(0.05), 100, 5),
        (1 - np.float32(6 / 7), 7, 1),
        (0.051, 100, 6),
    ],
)
def test_float_rate_becomes_its_count(rate, samples, mistakes):
    answer = pb.risk("finite(1)", samples=samples, train_error=rate, delta=0.05)
    assert float(answer.value) == pytest.approx(beta.ppf(0.95, mistakes + 1, samples - mistakes))


def test_every_accuracy_round_trips():
    for mistakes in range(97):
        answer = pb.failure_probability(
            "finite(1)", samples=97, train_error=1 - (97 - mistakes) / 97, error=0.5
        )
        assert answer.parameters["k"] == mistakes


def test_float_rate_without_a_sample_size_is_the_simplest_fraction():
    sizes = [pb.sample_size("finite(1)", error=0.5, train_error=r, delta=0.05).value for r in (1 / 3, "1/3")]
    assert sizes == [28, 28]


def test_rate_below_machine_epsilon_is_not_rounded_to_zero():
    answer = pb.sample_size("finite(1)", error=2e-20, train_error=1e-20, delta=0.05)
    assert answer.parameters["k"] == int(answer.value * Fraction(1, 10**20)) > 0


@pytest.mark.parametrize("option", ["--mistakes", "--samples"])
def test_count_with_decimal_point_and_three_digits_is_ambiguous(cli, option):
    values = {"--samples": "5000", "--mistakes": "1", option: "1.000"}
    run = cli("risk", "finite(1)", "--delta", 0.05, *(item for pair in values.items() for item in pair))
    assert run.status == 2 and "write 1000 or 1" in run.err


@pytest.mark.parametrize(
    ("cls", "samples", "mistakes"), [("vc(4)", 1860, 398), ("vc(1)", 300, 17), ("vc(30)", 9000, 80)]
)
def test_risk_is_nonincreasing_in_delta(cls, samples, mistakes):
    deltas = [0.5, 0.2, 0.1, 0.06, 0.05, 0.04, 0.03, 0.02, 0.01, 0.005, 1e-3, 1e-6, 1e-12]
    risks = [pb.risk(cls, samples=samples, mistakes=mistakes, delta=delta).value for delta in deltas]
    assert risks == sorted(risks)
