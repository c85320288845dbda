"""The common checks that every record of the catalogue must pass."""

from fractions import Fraction

import mpmath
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import pacbounds as pb
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.lower_bound import LowerBound
from tests import oracle

# A tail that falls by jumps is not inverted exactly. test_fixed_hypotheses.py checks it.
GUARANTEES = [
    theorem for theorem in pb.catalogue() if isinstance(theorem, Guarantee) and not theorem.eps_step
]
CLAIMS = [
    (theorem, claim)
    for theorem in pb.catalogue()
    if not isinstance(theorem, Guarantee | LowerBound)
    for claim in theorem.claims
]
every_guarantee = pytest.mark.parametrize("theorem", GUARANTEES, ids=lambda theorem: theorem.name)
few_examples = settings(max_examples=12)


def draw_thousandths(low, high):
    return st.integers(low, high).map(lambda thousandths: Fraction(thousandths, 1000))


VALUES = {
    "eps": draw_thousandths(2, 240),
    "delta": st.sampled_from([Fraction(1, 10**power) for power in (1, 2, 3, 9, 300)]),
    "gamma": draw_thousandths(100, 1000),
    "r": st.just(Fraction(1, 1000)),
    "k": st.integers(0, 20),
    "m": st.integers(1, 3000),
    "possible_edges": st.integers(60, 900),
    "N": st.integers(2, 12),
    "z": draw_thousandths(1, 1000),
    "l": st.integers(4, 12),
}
THEOREM_VALUES = {
    "catoni": {"c": draw_thousandths(100, 1000)},
    "covering_union": {"u": st.just(Fraction(1, 10_000))},
    "dudley_integral": {"a": draw_thousandths(0, 900), "p": st.integers(1, 4), "b": st.integers(30, 60)},
    "haussler_packing": {"u": VALUES["z"]},
    "kl_moment": {"m": st.integers(1, 100)},
    "margin_uniform": {"rho": VALUES["z"]},
    "pac_bayes_monte_carlo": {"n": st.integers(10**7, 10**8)},
    "vote_first_order": {"eps": draw_thousandths(3, 240)},
}


def draw_point(data, names, **strategies):
    merged_strategies = VALUES | strategies
    return {
        name: data.draw(merged_strategies.get(name, st.integers(2, 60)), label=name) for name in sorted(names)
    }


def draw_problem(data, theorem):
    """Values for all but m, with the size that they need."""
    names = (theorem.all_symbols | {"eps", "delta"}) - {"m", *theorem.tuned}
    names |= {"d"} if theorem.has_growth_function else set()
    point = draw_point(data, names, **THEOREM_VALUES.get(theorem.name, {}))
    if theorem.failure:
        point["delta"] = Fraction(1, 10)
    try:
        return point, theorem.evaluate(**point)
    except pb.NotApplicableError:
        assume(False)


def compute_margin(theorem, point):
    """Not negative just where the theorem's own inequality is met."""
    sides = [
        (oracle.evaluate(goal.greater_side, point), oracle.evaluate(goal.lesser_side, point))
        for goal in theorem.goals
    ]
    with mpmath.workdps(oracle.DIGITS):
        return min(upper_side - lower_side for upper_side, lower_side in sides)


def omit_key(point, name):
    return {key: value for key, value in point.items() if key != name}


@every_guarantee
@few_examples
@given(data=st.data())
def test_size_is_minimal_solution_of_inequality(theorem, data):
    point, size = draw_problem(data, theorem)
    solution_point = point | size.parameters
    assert compute_margin(theorem, solution_point) >= 0
    preceding_point = solution_point | {"m": size.value - 1}
    try:
        assert (
            size.value == 1
            or compute_margin(theorem, preceding_point) <= 0
            or not all(c.decide(preceding_point).holds for c in theorem.claims[0].requirements)
            or (
                theorem.tuned and compute_margin(theorem, preceding_point) < oracle.to_mpf(point["delta"]) / 5
            )
        )
    except ZeroDivisionError:
        assert size.value - 1 in (point.get("s"), point.get("p"))


@every_guarantee
@few_examples
@given(data=st.data())
def test_inversions_agree(theorem, data):
    point, size = draw_problem(data, theorem)
    values = point | size.parameters
    error = theorem.evaluate(**omit_key(values, "eps")).value
    failure = theorem.evaluate(**omit_key(values, "delta")).value
    assert error <= point["eps"] * (1 + Fraction(1, 10**12))
    assert failure <= point["delta"] * (1 + Fraction(1, 10**12))
    assert compute_margin(theorem, values | {"eps": error}) >= 0
    assert compute_margin(theorem, values | {"delta": failure}) >= -(mpmath.mpf(10) ** -60) * oracle.to_mpf(
        failure
    )
    if not theorem.failure:
        assert compute_margin(theorem, values | {"delta": oracle.to_mpf(failure) * (1 - 1e-11)}) < 0


@every_guarantee
@few_examples
@given(data=st.data())
def test_relaxed_parameters_do_not_increase_sample_size(theorem, data):
    point, size = draw_problem(data, theorem)
    relaxation_factors = {"eps": Fraction(25, 24), "delta": 2, "gamma": Fraction(11, 10)}
    relaxation_factors |= dict.fromkeys(["d", "W", "H", "k", "KL", "s", "l"], Fraction(1, 2))
    for name in relaxation_factors.keys() & point.keys():
        relaxed_value = point[name] * relaxation_factors[name]
        try:
            relaxed_size = theorem.evaluate(
                **point | {name: int(relaxed_value) if isinstance(point[name], int) else relaxed_value}
            )
        except pb.InputError, pb.NotApplicableError:
            # The changed value left its domain or the theorem's conditions. A larger eps stays in both.
            assert name != "eps"
            continue
        assert relaxed_size.value <= size.value, name


@pytest.mark.parametrize(("theorem", "claim"), CLAIMS, ids=lambda part: getattr(part, "name", ""))
@few_examples
@given(data=st.data())
def test_values_match_mpmath_and_are_rounded_conservatively(theorem, claim, data):
    small_value_strategies = {
        "eps": draw_thousandths(1, 15),
        "delta": draw_thousandths(1, 10),
        "n": st.integers(1, 12),
        "h1": st.integers(2, 9),
        "h2": st.integers(1, 14),
    }
    if "t" in theorem.notation:
        small_value_strategies["t"] = VALUES["z"]
    point = draw_point(data, claim.symbols, **small_value_strategies | THEOREM_VALUES.get(theorem.name, {}))
    assume(all(condition.decide(point).holds for condition in claim.requirements))
    actual = theorem.evaluate(**point, case=claim.case).value
    with mpmath.workdps(oracle.DIGITS):
        expected = oracle.evaluate(claim.relation.rhs, point)
        if theorem.real_valued:
            assert (
                float(oracle.to_mpf(actual) / expected) == pytest.approx(1, rel=1e-12)
                if expected
                else not actual
            )
            return
        difference = actual - expected if str(claim.relation.lhs) != "d" else expected - actual
        tolerance = abs(expected) * mpmath.mpf(10) ** -60
        assert -tolerance <= difference < 1 + tolerance


@pytest.mark.parametrize("theorem", pb.catalogue(), ids=lambda theorem: theorem.name)
def test_record_is_complete(theorem):
    assert pb.theorem(theorem.name) is theorem
    assert theorem.formula.free_symbols or theorem.formula.is_Integer
    assert theorem.references and all(reference.title and reference.year for reference in theorem.references)
    constrained_names = {symbol.name for condition in theorem.conditions for symbol in condition.free_symbols}
    assert constrained_names == set(theorem.symbols)
    assert theorem.statement in str(theorem)
    # A long claim is rearranged to fit on several lines, so only its left side stays as it is.
    claim, latex = theorem.claims[0], theorem.latex()
    assert claim.latex() in latex or f"{{multline*}}\n{pb.latex(claim.relation.lhs)}" in latex
    with pytest.raises(AttributeError):
        theorem.status = "proved"
