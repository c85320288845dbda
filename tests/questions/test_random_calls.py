"""On seeded random arguments, a question or a command returns or raises `PacboundsError`, and prints."""

import json
import random
import subprocess
import sys

import pytest

import pacbounds as pb

CLASSES = [
    "vc(0)", "vc(20)", "vc(d)", "finite(1)", "finite(bits=10^6)", "phi_net(200)", "phi_net(W)",
    "sparse(phi_net(50), 5)", "threshold_layers([3, 3, 2])", "relu_net([30, 16, 8, 1])", "growth(m^2)",
    "stumps(30)", "sigmoid_net([2, 2, 1])",
    "compression(4, preferent=True)", "posterior(2.5)", "rbf(3, placed='on_examples')",
]  # fmt: skip
VALUES = {
    "samples": [1, 2, 7, 1000, 100_000, 10**12, "n"],
    "mistakes": [0, 0, 1, 7, 900, "k"],
    "train_error": [0, 0.01, 1 / 3, "r"],
    "delta": [0.05, 0.999, 1e-300, "8*exp(-300)", "delta"],
    **dict.fromkeys(["error", "gap", "excess"], (0.1, 0.999, 1e-9, "1/e", "eps")),
}
SHAPES = [
    ("samples", pb.sample_size, "error delta"),
    ("samples", pb.sample_size, "error train_error delta"),
    ("samples", pb.sample_size, "excess delta"),
    ("risk", pb.risk, "samples mistakes delta"),
    ("risk", pb.risk, "samples train_error delta"),
    ("gap", pb.gap, "samples delta"),
    ("failure", pb.failure_probability, "samples mistakes error"),
    ("failure", pb.failure_probability, "samples gap"),
    ("largest", pb.largest, "samples error delta"),
    ("capacity", pb.capacity, "samples"),
    ("compare", pb.compare, "samples mistakes error"),
    ("compare", pb.compare, "samples mistakes delta"),
    ("compare", pb.compare, "gap delta"),
]
TAILS = [
    "vc_uniform",
    "blumer_tail",
    "hoeffding",
    "sauer",
    "tau(m)*(1 - eps)^m",
    "exp(-eps*m) + 1/m",
    "m*eps",
]


def draw_call(rng):
    command, function, names = rng.choice(SHAPES)
    arguments = {name: rng.choice(VALUES[name]) for name in names.split()}
    if command == "compare":
        # The hypergeometric sums are slow at 10^5 examples, and have tests of their own.
        arguments["theorems"] = rng.sample(
            [t.name for t in pb.catalogue() if hasattr(t, "goals") and not t.by_name_only], 6
        )
    elif command != "capacity" and rng.random() < 0.4:
        arguments["theorem"] = rng.choice([t.name for t in pb.catalogue() if t.name != "hypergeometric"])
    return command, function, rng.choice(CLASSES), arguments


def print_all_formats(result):
    assert str(result) and result.latex() and result._repr_markdown_() and json.dumps(result.to_json())


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))]
)
def test_questions_answer_or_raise_a_library_error(seed, cli):
    rng, answered_count = random.Random(seed), 0
    for index in range(60):
        command, function, cls, arguments = draw_call(rng)
        try:
            print_all_formats(function(cls, **arguments))
            answered_count += 1
        except pb.PacboundsError:
            pass
        if index % 6 == 0:
            arguments["theorem"] = ",".join(arguments.pop("theorems", [])) or arguments.get("theorem")
            options = [
                f"--{name.replace('_', '-')}={value}"
                for name, value in arguments.items()
                if value is not None
            ]
            assert cli(command, cls, *options).status in (0, 2, 3)
    assert answered_count >= 15


def test_derive_answers_or_raises_a_library_error():
    rng, answered_count = random.Random(0), 0
    for tail in TAILS * 2:
        try:
            print_all_formats(
                pb.derive(tail, rng.choice([None, "m^3", "vc(3)", "phi_net(W)", "posterior(1)"]))
            )
            answered_count += 1
        except pb.PacboundsError:
            pass
    assert answered_count >= 4


def test_table_sorts_mixed_small_probabilities_and_fractions(cli):
    run = cli("compare", "vc(20)", "--samples", 100_000, "--error", 0.1, "--mistakes", 0, "--json")
    assert run.json()["rows"][0]["theorem"] == "ghost_binomial"


def test_capacity_names_its_theorem():
    assert "By stump_growth." in str(pb.capacity("stumps(30)"))


def test_inversion_gives_its_stated_number_of_digits():
    question = {"samples": 10, "mistakes": 0, "delta": 0.05}
    assert len(pb.risk("finite(1)", **question, digits=1000).value_text()) >= 1000
    with pytest.raises(pb.InputError, match="at most 1,000"):
        pb.risk("finite(1)", **question, digits=1001)


def test_catalogue_is_complete_without_docstrings():
    program = "import pacbounds as pb; print(len(pb.catalogue()))"
    process = subprocess.run(
        [sys.executable, "-OO", "-c", program], capture_output=True, text=True, check=True
    )
    assert int(process.stdout) == len(pb.catalogue()) >= 57
