"""The test-set size for a given power."""

import numpy as np
import pytest
from scipy.stats import binom

import pacbounds as pb


def compute_powers(sizes, error, true_error, delta):
    counts = binom.ppf(delta, sizes, error)
    return binom.cdf(counts - (binom.cdf(counts, sizes, error) > delta), sizes, true_error)


@pytest.mark.parametrize(
    ("model_count", "error", "true_error", "power"),
    [
        (1, 0.1, 0.05, 0.9),
        (1, 0.1, 0, 0.9),
        (1, 0.3, 0.25, 0.5),
        (20, 0.02, 0.005, 0.99),
        (1, 0.97, 0.1, 0.1),
    ],
)
def test_size_is_the_last_crossing_of_the_exact_power(model_count, error, true_error, power):
    size = pb.sample_size(
        f"finite({model_count})", error=error, true_error=true_error, power=power, delta=0.05
    ).value
    powers = compute_powers(np.arange(1, 20 * size), error, true_error, 0.05 / model_count)
    assert size == 2 + np.flatnonzero(powers < power).max(initial=-1)


def test_size_without_power_often_fails(cli):
    size = pb.sample_size("finite(1)", error=0.1, train_error=0.05, delta=0.05).value
    assert compute_powers(size, 0.1, 0.05, 0.05) < 0.7
    arguments = "--error", "0.1", "--true-error", "5%", "--power", "0.9", "--delta", "0.05", "--json"
    assert cli("samples", "finite(1)", *arguments).json()["value"] == 263


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"power": None}, "both true_error and power"),
        ({"true_error": None}, "both true_error and power"),
        ({"power": 90}, "write 90%"),
        ({"true_error": 0.1}, "below error"),
        ({"true_error": "p"}, "must be a number"),
        ({"train_error": 0.01}, "go with error and delta"),
        ({"error": None, "gap": 0.1}, "go with error and delta"),
        ({"theorem": "hoeffding"}, "go with error and delta"),
        ({"cls": "vc(3)"}, r"use finite\(1\)"),
        ({"loss": "bounded"}, "0-1 loss"),
    ],
)
def test_invalid_arguments_name_the_cause(options, message):
    defaults = {"cls": "finite(1)", "error": 0.1, "true_error": 0.05, "power": 0.9, "delta": 0.05}
    with pytest.raises(pb.PacboundsError, match=message):
        pb.sample_size(**defaults | options)
