import mpmath
import pytest

import pacbounds as pb


@pytest.mark.parametrize(
    ("equation", "unknown", "where", "expected"),
    [
        ("(1-p)^50 = 0.05", "p", "0 < p < 1", 1 - 0.05 ** (1 / 50)),
        ("(1-p)^50 = 0.05", "p", (), 1 + 0.05 ** (1 / 50)),
        ("x = 1 + sqrt(x)", "x", (), (3 + 5**0.5) / 2),
        ("kl(0.1,q) = 0.05", "q", (), 0.2200786),
        ("1-Bin(k,10000,4e-5) <= 1e-20", "k", (), 16),
        ("(x + 3)^2 = 0", "x", (), -3),
        (
            "exp(x) + ln(x) = x^3",
            "x",
            (),
            float(mpmath.findroot(lambda x: mpmath.exp(x) + mpmath.log(x) - x**3, 4.5)),
        ),
        ("2^m <= 2^50*(m*100000/1000000)^1000000", "m", "m >= 1000000", 21002156.01),
    ],
)
def test_last_root_in_range(equation, unknown, where, expected):
    assert float(pb.solve(equation, unknown, where=where).value) == pytest.approx(expected, rel=1e-7)


def test_tail_with_a_logarithm_in_its_exponent():
    tail = "2*(128*m)^(d*log2(32*e*m/d))*exp(-eps^2*m/8) <= 0.05"
    answer = pb.solve(tail, where="m >= 1", integers="m", values={"d": 10, "eps": 0.1})
    assert (answer.relation, answer.value) == (">=", 4_024_783)
    assert not any("10^400" in note for note in answer.notes)
    theorem = pb.tail_bound(tail.removesuffix(" <= 0.05"), event="gap")
    assert pb.sample_size("vc(10)", gap=0.1, delta=0.05, theorem=theorem).value == 4_024_783


def test_other_roots_are_reported():
    assert "There are other roots" in pb.solve("(m - 1)*(m - 5) = 0").notes[0]
    assert pb.solve("(m - 1)*(m - 5) = 0", where="m > 2").notes == ()


def test_inequality_solution_is_rounded_into_feasible_set():
    assert pb.solve("x^2 <= 2", "x").value ** 2 < 2 < pb.solve("x^2 >= 2", "x").value ** 2


def test_pole_is_not_a_root():
    with pytest.raises(pb.NotApplicableError, match="no root"):
        pb.solve("1/(x^2 - 2) = 0", "x", where="0 < x < 5")


def test_requested_digits():
    with mpmath.workdps(60):
        expected = mpmath.findroot(lambda x: x - 10 * mpmath.log(x) - 10**4, 10**4)
        assert 0 <= pb.solve("m = 10*ln(m) + 10^4", digits=40).value - expected < 1e-34


def test_symbolic_root_is_on_the_lower_branch():
    root = pb.solve("m = a*ln(m)").value
    assert float(pb.evaluate(root, a=100).value) == pytest.approx(647.2775124)
