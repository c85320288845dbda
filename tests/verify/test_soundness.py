"""False claims, with the search's pruning by samples disabled, so that only the kernel can reject them."""

import itertools
import random
import re
from contextlib import suppress

import pytest
from flint import ctx

import pacbounds as pb
from pacbounds.verify.checker import replay_certificate
from pacbounds.verify.claims import build_statement
from pacbounds.verify.kernel.terms import RuleError
from pacbounds.verify.prover import decide_statement
from pacbounds.verify.search import engine
from tests.verify import oracle

PUBLISHED_CLAIMS = [case for case in oracle.load_claims("published_claims") if case["truth"] is True]
MODEL_LABELLED_CLAIMS = [c for c in oracle.load_claims("model_labelled_claims")[:167] if c["truth"] is True]


def decide_claim_with_limit(case, steps):
    """Return the verdict after a fixed amount of work: the clock counts its own calls."""
    call_counter = itertools.count()
    with suppress(pb.ContradictionError):
        return decide_statement(
            build_statement(case["claim"], case["where"], case["integers"]),
            (),
            steps / 1000,
            lambda: next(call_counter) / 1000,
        )
    return None


def iter_mutants(case):
    claim, where = case["claim"], case["where"]
    yield case | {"claim": re.sub("([<>])=", r"\1", claim)}
    yield case | {"integers": []}
    for index in range(len(where)):
        yield case | {"where": where[:index] + where[index + 1 :]}
        yield case | {
            "where": [*where[:index], re.sub("([<>])(?!=)", r"\1=", where[index]), *where[index + 1 :]]
        }
    for digits in re.finditer(r"\d+", claim):
        for shift in (1, -1):
            yield case | {
                "claim": f"{claim[: digits.start()]}({digits[0]}+{shift}/1000){claim[digits.end() :]}"
            }


def prove_claim_without_pruning(case, monkeypatch, steps):
    call_counter = itertools.count()

    def checkpoint():
        if next(call_counter) > steps:
            raise TimeoutError

    search = engine.Search(checkpoint)
    with monkeypatch.context() as patch, suppress(TimeoutError, RuleError), ctx.workprec(256):
        patch.setattr(engine, "fails_on_samples", lambda _: False)
        patch.setattr(engine, "fails_on_extra_samples", lambda _: False)
        return all(
            search.prove(goal)
            for goal in build_statement(case["claim"], case["where"], case["integers"]).build_goals()
        )
    return False


def check_mutants(cases, monkeypatch, steps):
    mutant_count = 0
    for case in cases:
        certificate = decide_claim_with_limit(case, 3000).certificate
        for mutant in (m for m in iter_mutants(case) if m != case):
            verdict = decide_claim_with_limit(mutant, 150)
            if verdict is None or verdict.point is None:
                continue
            assert oracle.satisfies_conditions(mutant, verdict.point), mutant
            assert (
                oracle.STATUS_BY_TRUTH[oracle.decide_relation(mutant["claim"], verdict.point)]
                == verdict.status
            ), mutant
            assert not prove_claim_without_pruning(mutant, monkeypatch, steps), mutant
            if certificate:
                with pytest.raises(pb.CertificateError):
                    replay_certificate(
                        certificate | {key: mutant[key] for key in ("claim", "where", "integers")}
                    )
            mutant_count += 1
    return mutant_count


def test_mutated_claims_are_never_proved(monkeypatch):
    assert check_mutants(PUBLISHED_CLAIMS[-6:-2], monkeypatch, 20) >= 15


@pytest.mark.slow
@pytest.mark.parametrize("part", range(6))
def test_all_mutated_claims_are_never_proved(monkeypatch, part):
    assert check_mutants((PUBLISHED_CLAIMS + MODEL_LABELLED_CLAIMS)[part::6], monkeypatch, 60) >= 60


# One claim for each method: subdivision, homogenization, squares, equations, and the special functions.
METHOD_CLAIMS = [
    ("a/(b + c) + b/(c + a) + c/(a + b) >= 3/2", ["a > 0", "b > 0", "c > 0"]),
    ("a*b + b*c + c*a - 2*a*b*c <= 7/27", ["a >= 0", "b >= 0", "c >= 0", "a + b + c == 1"]),
    ("a^2 + b^2 + c^2 >= 1*(a + b + c)", ["a > 0", "b > 0", "c > 0", "a*b*c == 1"]),
    ("a + 2*b <= 5", ["a^2 + b^2 <= 5"]),
    ("y >= 1 + x/2", ["y >= 0", "0 <= x <= 1", "y^2 == 1 + 2*x"]),
    ("sin(x) >= x - x^3/6", ["x >= 0"]),
    ("cos(x) >= 1 - 2*x/pi", ["x >= 0", "x <= pi/2"]),
    ("asin(x) >= 1*x", ["x >= 0", "x <= 1"]),
    ("erfc(x) <= 1*exp(-x^2)", ["x >= 0"]),
    ("LambertW(x) <= ln(1 + x)", ["x >= 0"]),
]


@pytest.mark.slow
@pytest.mark.parametrize(("claim", "where"), METHOD_CLAIMS)
def test_mutants_of_each_method_are_never_proved(monkeypatch, claim, where):
    case = {"claim": claim, "where": where, "integers": []}
    assert decide_claim_with_limit(case, 3000).status == "proved"
    assert check_mutants([case], monkeypatch, 15) >= 1


def generate_formula(generator, names, depth):
    if not depth:
        return generator.choice([*names, *names, "1", "2", "(1/2)", "3"])
    a, b = (generate_formula(generator, names, generator.randrange(depth)) for _ in range(2))
    templates = [
        "({}+{})",
        "({}-{})",
        "({}*{})",
        "({}/{})",
        "log({})",
        "log(1+{})",
        "exp({})",
        "exp(-{})",
        "sqrt({})",
        "({}**2)",
    ]
    return generator.choice(
        [*templates, *templates[:4], "abs({})", "({}**{})", "max({},{})", "floor({})"]
    ).format(a, b)


RANGES = [["{} > 0"], ["{} >= 0"], ["{} >= 1"], ["{} > 0", "{} < 1"], ["{} >= -1", "{} <= 1"], ["{} < 0"], []]
GRID = [
    "0",
    "1",
    "-1",
    "1/2",
    "-1/2",
    "2",
    "-2",
    "3",
    "1/3",
    "9/10",
    "11/10",
    "7",
    "-5",
    "1/1000",
    "-1/1000",
    "40",
]


def generate_real_claim(seed):
    generator = random.Random(seed)
    names = ["x", "y"][: generator.choice([1, 1, 2])]
    left, right = generate_formula(generator, names, 3), generate_formula(generator, names, 2)
    where = [bound.format(name) for name in names for bound in generator.choice(RANGES)]
    if len(names) == 2 and generator.random() < 0.3:
        where.append("x >= y")
    claim = f"{left} + {'*'.join(names)}*0 {generator.choice(['<', '<=', '>', '>='])} {right}"
    return names, {"claim": claim, "where": where, "integers": names[: generator.random() < 0.25]}


def generate_integer_claim(seed):
    """A claim in two integers, with factorials, binomials and sums."""
    generator = random.Random(seed)

    def generate_operand():
        a, b = generator.choices(["n", "k", "n+1", "n-1", "n-k", "k+1", "2*n", "2", "0"], k=2)
        body = generator.choice(
            ["i", "1/i", "1/(i+1)", "binomial(n,i)", "2**(-i)", "(i-k)", "1/k", "(-1)**i", "k**i"]
        )
        templates = [
            "factorial({0})",
            "binomial({0},{1})",
            "Sum({2},(i,{0},{1}))",
            "Sum({2},(i,1,{0}))",
            "Sum({2},(i,0,{0}))",
        ]
        return generator.choice([*templates, "({0})**({1})", "2**({0})", "({0})", "floor(({0})/2)"]).format(
            a, b, body
        )

    left = generator.choice(["{0}", "{0}", "{0}*{1}", "{0}+{1}", "{0}/{1}", "{0}-{1}"]).format(
        generate_operand(), generate_operand()
    )
    where = [f"k >= {generator.randrange(3)}", generator.choice(["n >= k", "n >= k+1", "n >= 0", "n >= 2*k"])]
    claim = f"{left} {generator.choice(['<', '<=', '>', '>='])} {generate_operand()}"
    return ["n", "k"], {"claim": claim, "where": [*where, "n >= 0"], "integers": ["n", "k"]}


def compare_with_oracle(names, case, monkeypatch):
    verdict = decide_claim_with_limit(case, 200)
    if verdict is None or verdict.status == "unknown":
        return "unknown"
    if verdict:
        for values in itertools.product(
            range(8) if "n" in names else GRID[: 16 // len(names)], repeat=len(names)
        ):
            point = dict(zip(names, values, strict=True))
            with suppress(MemoryError):
                assert (
                    not oracle.satisfies_conditions(case, point)
                    or oracle.decide_relation(case["claim"], point) is True
                ), (
                    case,
                    point,
                )
    else:
        assert oracle.satisfies_conditions(case, verdict.point), case
        with suppress(MemoryError):
            assert (
                oracle.STATUS_BY_TRUTH[oracle.decide_relation(case["claim"], verdict.point)] == verdict.status
            ), (
                case,
                verdict.point,
            )
        assert not prove_claim_without_pruning(case, monkeypatch, 30), case
    return verdict.status


@pytest.mark.parametrize(
    ("generate", "seeds"),
    [
        (generate_real_claim, range(120)),
        (generate_integer_claim, range(30)),
        pytest.param(generate_real_claim, range(120, 2500), marks=pytest.mark.slow),
        pytest.param(generate_integer_claim, range(30, 800), marks=pytest.mark.slow),
    ],
)
def test_generated_claims_agree_with_high_precision_values(monkeypatch, generate, seeds):
    statuses = [compare_with_oracle(*generate(seed), monkeypatch) for seed in seeds]
    assert min(map(statuses.count, ["proved", "refuted", "undefined"])) > len(seeds) / 30
