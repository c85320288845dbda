"""Formats terms, facts and goals as text that the parser accepts."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import batched
from typing import Any, cast

import sympy

from pacbounds.formula.conversion import substitute_subexpressions
from pacbounds.formula.parse import parse_expression
from pacbounds.formula.text import format_text
from pacbounds.formula.tokens import MAX_CHARACTERS
from pacbounds.verify.kernel.algebra import make_fresh_name
from pacbounds.verify.kernel.domain import FULL_DOMAIN, Domain, Goal
from pacbounds.verify.kernel.facts import Fact
from pacbounds.verify.kernel.rewriting import substitute
from pacbounds.verify.kernel.terms import ONE, Atom, Exponent, Monomial, Term, add_terms, make_variable
from pacbounds.verify.kernel.translation import Source, Statement, get_free_names

# The number of summands in each part of a term that is too long for one formula.
_BATCH_SIZE = 8


def format_term(term: Term, domain: Domain | None = None) -> str:
    """Format `term`. With a `domain` the text is for display, and has the absolute values that it needs."""
    items = sorted(term.items, key=lambda item: item[1] < 0)
    text = "".join((" - " if c < 0 else " + ") + _format_monomial(m, abs(c), domain) for m, c in items)
    return "0" if not text else text[3:] if text[1] == "+" else "-" + text[3:]


def _format_monomial(monomial: Monomial, coefficient: Any, domain: Domain | None) -> str:
    numerator = [] if coefficient.p == 1 else [str(coefficient.p)]
    denominator = [] if coefficient.q == 1 else [str(coefficient.q)]
    for base, exponent in sorted(monomial, key=lambda factor: bool(factor[0].variables)):
        if base.kind != "exp":
            (denominator if (exponent < 0) != (base.kind == "inv") else numerator).append(
                _format_power(base, max(exponent, -exponent), domain)
            )
    exponent_sum = add_terms(a.args[0] * e for a, e in monomial if a.kind == "exp")
    for base in [] if domain is None else [a for a in exponent_sum.outer_atoms if a.kind == "log"]:
        if affine := exponent_sum.split_linear(base):
            operands = _format_magnitude(base.args[0], domain), format_term(affine[0], domain)
            numerator.append("^".join(map(_add_parentheses, operands)))
            exponent_sum = affine[1]
    if exponent_sum:
        numerator.append("e" if exponent_sum == ONE else f"exp({format_term(exponent_sum, domain)})")
    text = "*".join(numerator) or "1"
    return (
        text
        if not denominator
        else f"{text}/{denominator[0]}"
        if len(denominator) == 1
        else f"{text}/({'*'.join(denominator)})"
    )


def _add_parentheses(text: str) -> str:
    return text if text.isalnum() else f"({text})"


def _format_magnitude(term: Term, domain: Domain | None) -> str:
    side = 1 if domain is None else domain.get_sign(term, ">=")
    return format_term(term * side, domain) if side else f"abs({format_term(term, domain)})"


def _format_power(base: Atom, exponent: Exponent, domain: Domain | None) -> str:
    if base.kind == "abs":
        if exponent == 1:
            return f"abs({format_term(base.args[0], domain)})"
        argument_text = _format_magnitude(base.args[0], domain)
        return (
            f"sqrt({argument_text})"
            if exponent == Fraction(1, 2)
            else f"{_add_parentheses(argument_text)}^({exponent})"
        )
    text = _format_atom(base, domain)
    return text if exponent == 1 else f"({text})^{exponent}" if base.kind == "pow" else f"{text}^{exponent}"


def _format_atom(base: Atom, domain: Domain | None) -> str:
    if base.kind == "log":
        return f"ln({_format_magnitude(base.args[0], domain)})"
    if base.kind in {"limit", "converges"}:
        return _format_limit(base, domain)
    if base.kind == "sum":
        index = make_fresh_name("i", base.variables)
        body = substitute(base.args[0], {base.name: make_variable(index)})
        first_index, last_index = base.args[1:]
        index_domain = (
            domain.assume(Fact(make_variable(index) - first_index, ">="), integers=[index])
            if domain and index not in domain.variables
            else None
        )
        limits = f"{index}, {format_term(first_index, domain)}, {format_term(last_index, domain)}"
        return f"Sum({format_term(body, index_domain)}, ({limits}))"
    args = [format_term(arg, domain) for arg in base.args]
    if base.kind == "pow":
        return "^".join(map(_add_parentheses, args))
    if not args:
        return base.name or base.kind
    # A reciprocal is printed in the denominator, and gamma(...) could be a product with a variable.
    name = {"inv": "", "gamma": "Gamma"}.get(base.kind, base.kind)
    return f"{name}({', '.join(args)})"


def _format_limit(base: Atom, domain: Domain | None) -> str:
    """Format an integral or a series, or the indicator of its convergence, which only a display contains."""
    node = cast(Source, base.args[0].outer_atoms[0].name).node
    values = dict(zip(sorted(get_free_names(node)), base.args[1:], strict=True))
    replacements = {
        sympy.Symbol(name): parse_expression(format_term(value, domain or FULL_DOMAIN))
        for name, value in values.items()
        if value != make_variable(name)
    }
    text = format_text(
        substitute_subexpressions(node, replacements) if replacements else node, unevaluated=True
    )
    if base.kind == "converges":
        return f"converges({text})"
    return f"ln({text})" if isinstance(node, sympy.Product) else text


def format_product(factors: list[tuple[Term, int]], domain: Domain) -> str:
    texts = [
        (format_term(base, domain), len(base.parts) > 1, power) for base, power in factors if base != ONE
    ]
    return (
        "*".join(
            f"{_add_parentheses(text)}^({power})"
            if power != 1
            else f"({text})"
            if is_sum or text[0] == "-"
            else text
            for text, is_sum, power in texts
        )
        or "1"
    )


def format_fact(fact: Fact, domain: Domain) -> str:
    """Format `fact` with its negative terms moved to the right-hand side."""
    if fact.relation == "integer":
        return f"{format_term(fact.term, domain)} is an integer"
    term = fact.term * (1 / abs(fact.term.items[-1][1])) if fact.is_range else fact.term
    left = Term({m: c for m, c in term.parts.items() if c > 0})
    right = left - term
    if right.variables and not left.variables:
        return f"{format_term(right, domain)} {fact.relation.replace('>', '<')} {format_term(left, domain)}"
    if fact.is_range and term.offset > 0:
        left, right = term - Term({(): term.offset}), Term({(): -term.offset})
    return f"{format_term(left, domain)} {fact.relation} {format_term(right, domain)}"


def format_goal(goal: Goal) -> str:
    facts = [format_fact(fact, goal.domain) for fact in goal.domain.facts]
    facts += [f"{name} is an integer" for name in sorted(goal.domain.integers)]
    return format_fact(goal.fact, goal.domain) + (f" where {', '.join(facts)}" if facts else "")


def serialize_argument(value: Any) -> Any:
    """Convert an argument of a rule to its form in a certificate."""
    if isinstance(value, Term):
        text = format_term(value)
        if len(text) <= MAX_CHARACTERS:
            return text
        return [format_term(add_terms(batch)) for batch in batched(value, _BATCH_SIZE, strict=False)]
    if isinstance(value, Statement):
        return {"claim": value.claim, "where": list(value.where), "integers": list(value.integers)}
    if isinstance(value, Mapping):
        return {name: serialize_argument(item) for name, item in value.items()}
    return [serialize_argument(item) for item in value] if isinstance(value, list | tuple) else value


def format_constant(term: Term) -> str:
    """Format a constant exactly, with long runs of zeros as powers of ten."""
    if term.rational is None:
        return format_term(term, FULL_DOMAIN)
    numerator, denominator = (
        _abbreviate_zeros(str(integer)) for integer in (term.rational.p, term.rational.q)
    )
    return (
        numerator
        if denominator == "1"
        else f"{numerator}/({denominator})"
        if "*10" in denominator and not denominator.startswith("10**")
        else f"{numerator}/{denominator}"
    )


def _abbreviate_zeros(digits: str) -> str:
    leading_digits = digits.rstrip("0")
    zero_count = len(digits) - len(leading_digits)
    return (
        digits
        if zero_count < 7
        else f"10**{zero_count}"
        if leading_digits == "1"
        else f"{leading_digits}*10**{zero_count}"
    )
