"""The printed inequalities that are false, and steps of printed proofs that fail, each with a witness."""

from collections.abc import Mapping
from dataclasses import dataclass

from pacbounds.theorems import Erratum, source_errata
from pacbounds.verify import Lemma, Verdict, prove
from proofs.obligations import get_claim, make_obligation


@dataclass(frozen=True)
class Refutation:
    where: str
    description: str
    printed: Lemma
    witness: Mapping[str, str]
    erratum: Erratum | None = None
    """None for a gap in a proof whose result stands."""

    def get_verdict(self) -> Verdict:
        """Return the verifier's verdict on the printed form at the witness."""
        claim = self.printed.statement
        witness_equations = [f"{name} == {value}" for name, value in self.witness.items()]
        return prove(claim.claim, [*claim.where, *witness_equations], claim.integers, timeout=60)


def _build_printed_claim(name: str, growth: str) -> Lemma:
    """Return the claim that relative_deviation is at most delta at the size with the printed exponent."""
    size = get_claim(name)
    tail = get_claim("relative_deviation").bound.replace("tau(2*m)", growth)
    printed_statement = size.claim.statement.replace("gamma^(4/3)", "gamma^(2/3)")
    return make_obligation(size, f"{tail} <= delta", printed_statement, symbols=["m"])


_TOLERANT_WITNESS = {"eps": "1/100", "delta": "1/20", "gamma": "1/2", "m": "1728741"}
_SAUER_CLAIM = get_claim("sauer")
_GROWTH, _DIMENSION, _EXACT = (get_claim("equivalence_growth", position) for position in range(3))
_FAILURE_PROBABILITY = "(1 - eps)^m/2"

REFUTATIONS = (
    Refutation(
        "Shawe-Taylor 3.3 and Holden 5.9",
        "The printed size makes its tail bound at most `delta`.",
        _build_printed_claim("vc_tolerant", _SAUER_CLAIM.at(m="2*m").bound),
        {"d": "100", **_TOLERANT_WITNESS},
        source_errata.TOLERANT_EXPONENT,
    ),
    Refutation(
        "Shawe-Taylor 2.6",
        "The printed size makes its tail bound at most `delta`.",
        _build_printed_claim("equivalence_tolerant", _EXACT.at(m="2*m").bound),
        {"W": "100", "N": "1", **_TOLERANT_WITNESS},
        source_errata.TOLERANT_EXPONENT,
    ),
    Refutation(
        "Holden eq 3.10",
        "Sauer's sum, which thresholds attain, is below `m^d`.",
        make_obligation(_SAUER_CLAIM, f"{_SAUER_CLAIM.bound} < m^d"),
        {"d": "1", "m": "5"},
        source_errata.SAUER_POWER,
    ),
    Refutation(
        "Shawe-Taylor 4.1",
        "The bound covers the `2^m` labellings that one node gives to `m <= W` points.",
        make_obligation(_EXACT, f"2^m <= {_GROWTH.bound}", "m <= W", "N == 1"),
        {"W": "2", "N": "1", "m": "1"},
        source_errata.FEW_EXAMPLES,
    ),
    Refutation(
        "Shawe-Taylor 2.2 with 4.1",
        "The bound covers the `2^(m*N)` state sequences of seven tied nodes that write out binary digits.",
        make_obligation(_GROWTH, f"2^(m*N) <= {_GROWTH.bound}", "W == 15", "N == 7", "m == 7"),
        {"W": "15", "N": "7", "m": "7"},
        source_errata.RECURRENT_TYING_ERRATUM,
    ),
    Refutation(
        "Holden 5.4",
        "Below the first term, a random prediction on an unseen point still fails with probability `delta`.",
        Lemma(
            f"{_FAILURE_PROBABILITY} >= delta",
            ["0 < eps <= 1/8", "0 < delta <= 1/100", "1 <= m < (1 - eps)/eps*ln(1/delta)"],
            "m",
        ),
        {"eps": "1/8", "delta": "1/100", "m": "32"},
        source_errata.RANDOMISED_LEARNER,
    ),
    Refutation(
        "Shawe-Taylor, the proof of 2.5",
        "The factor `W/(W - 1)` is at most 1.3.",
        Lemma("W/(W - 1) <= 1.3", "W >= 2", "W"),
        {"W": "2"},
    ),
    Refutation(
        "Shawe-Taylor 4.2 from 4.1",
        "Above the bound on the VC dimension, 4.1 is below `2^m`.",
        make_obligation(_GROWTH, f"{_GROWTH.bound} < 2^m", f"m > {_DIMENSION.bound}"),
        {"W": "10", "N": "1", "m": "29"},
    ),
    Refutation(
        "Holden eq 5.9 from 5.8",
        "The size of Theorem 5.3 meets the condition of eq 5.8 at `N = 2`.",
        make_obligation(
            get_claim("holden_phi_net_confident"),
            get_claim("baum_haussler_confident", N="2").bound + " <= m",
            get_claim("holden_phi_net_confident").claim.statement,
            symbols=["m"],
        ),
        {"W": "4", "eps": "1/4", "m": "5679"},
    ),
)
