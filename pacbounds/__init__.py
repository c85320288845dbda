"""A symbolic calculator and verifier of learning-theory bounds."""

lazy from pacbounds import classes, testing
lazy from pacbounds.answer import Answer
lazy from pacbounds.errors import (
    FormulaError,
    InputError,
    MissingExtraError,
    NotApplicableError,
    PacboundsError,
    UndecidedError,
    UndefinedError,
)
lazy from pacbounds.experiments import Simulation, simulate
lazy from pacbounds.experiments.rademacher import certify_by_rademacher
lazy from pacbounds.formula.functions import Bin, Hyp, Phi, kl, tau
lazy from pacbounds.formula.latex import latex
lazy from pacbounds.formula.latex_options import use_notation
lazy from pacbounds.formula.parse_latex import parse_latex
lazy from pacbounds.models import (
    CertifiedError,
    ModelClass,
    UnsupportedModelError,
    certify,
    certify_predictions,
    from_model,
)
lazy from pacbounds.questions import (
    Derivation,
    capacity,
    derive,
    evaluate,
    failure_probability,
    gap,
    largest,
    order,
    risk,
    sample_size,
    solve,
)
lazy from pacbounds.report import Comparison, compare, plot
lazy from pacbounds.report.measured import plot_measured
lazy from pacbounds.report.shattering import Shattering, shatter
lazy from pacbounds.theorems import Erratum, Theorem, catalogue, errata, tail_bound, theorem
lazy from pacbounds.verify import (
    CertificateError,
    ContradictionError,
    Lemma,
    Proof,
    Verdict,
    chain,
    check,
    have,
    induction,
    monotone,
    prove,
    split,
    substitute,
    use,
)

__all__ = [
    "Answer",
    "Bin",
    "CertificateError",
    "CertifiedError",
    "Comparison",
    "ContradictionError",
    "Derivation",
    "Erratum",
    "FormulaError",
    "Hyp",
    "InputError",
    "Lemma",
    "MissingExtraError",
    "ModelClass",
    "NotApplicableError",
    "PacboundsError",
    "Phi",
    "Proof",
    "Shattering",
    "Simulation",
    "Theorem",
    "UndecidedError",
    "UndefinedError",
    "UnsupportedModelError",
    "Verdict",
    "capacity",
    "catalogue",
    "certify",
    "certify_by_rademacher",
    "certify_predictions",
    "chain",
    "check",
    "classes",
    "compare",
    "derive",
    "errata",
    "evaluate",
    "failure_probability",
    "from_model",
    "gap",
    "have",
    "induction",
    "kl",
    "largest",
    "latex",
    "monotone",
    "order",
    "parse_latex",
    "plot",
    "plot_measured",
    "prove",
    "risk",
    "sample_size",
    "shatter",
    "simulate",
    "solve",
    "split",
    "substitute",
    "tail_bound",
    "tau",
    "testing",
    "theorem",
    "use",
    "use_notation",
]
