"""Finite sums, substitution and differentiation of terms in normal form."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.functions import FUNCTIONS
from pacbounds.verify.kernel.terms import (
    ONE,
    ZERO,
    Atom,
    Exponent,
    RuleError,
    SingularityError,
    Term,
    add_terms,
    from_atom,
    make_atom,
    make_variable,
    multiply_terms,
)


def make_sum(body: Term, index: str, first: Term, last: Term) -> Term:
    """Return the sum of `body` over `index`, for integer limits with last >= first - 1."""
    count = algebra.to_small_int(last - first + 1)
    if index not in body.variables and all(a.kind == "var" and e > 0 for m in body.parts for a, e in m):
        return body * (last - first + 1)
    if count is not None and count >= 0 and (count <= 30 or body.variables == {index}):
        # A pole may lie in an inner sum that is empty there, so the outer sum can still be defined.
        with suppress(SingularityError):
            return add_terms(substitute(body, {index: first + i}) for i in range(count))
    # The index gets a name that is not valid input, and differs from those of the inner sums.
    inner_lengths = [len(a.name) for part in (body, first, last) for a in part.atoms if a.kind == "sum"]
    name = "#" * (1 + max(inner_lengths, default=0))
    while name in (body.variables - {index}) | first.variables | last.variables:
        name += "#"
    return from_atom(make_atom("sum", substitute(body, {index: make_variable(name)}), first, last, name=name))


def rebuild_atom(base: Atom, args: list[Term], exponent: Exponent) -> Term:
    """Return a power of the atom `base`, with its arguments replaced by `args`."""
    if tuple(args) == base.args:
        return from_atom(base, exponent)
    if base.kind == "exp":
        return algebra.exp(args[0] * exponent)
    if base.kind == "abs":
        return algebra.root(args[0], exponent)
    if base.kind == "inv":
        return algebra.raise_to_power(args[0], -int(exponent))
    value = (
        make_sum(args[0], base.name, *args[1:]) if base.kind == "sum" else FUNCTIONS[base.kind].build(*args)
    )
    return algebra.raise_to_power(value, int(exponent))


def map_atoms(term: Term, transform: Callable[[Atom, Exponent], Term]) -> Term:
    """Apply `transform` to each power of an outer atom."""
    images = {f: transform(*f) for f in {f for monomial in term.parts for f in monomial}}
    return add_terms(multiply_terms(images[f] for f in monomial) * c for monomial, c in term.parts.items())


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    """Replace the variables in `values` simultaneously."""

    def transform(base: Atom, exponent: Exponent) -> Term:
        if base.variables.isdisjoint(values):
            return from_atom(base, exponent)
        if base.kind == "var":
            return algebra.raise_to_power(values[base.name], int(exponent))
        if base.kind == "sum":
            start, end = (substitute(limit, values) for limit in base.args[1:])
            # `make_sum` never generates this name, so the inner sums keep their indices.
            index = algebra.make_fresh_name(
                "@", base.variables.union(*(value.variables for value in values.values()))
            )
            is_empty = not end - start + 1
            body = ZERO if is_empty else substitute(base.args[0], {**values, base.name: make_variable(index)})
            return algebra.raise_to_power(make_sum(body, index, start, end), int(exponent))
        return rebuild_atom(base, [substitute(arg, values) for arg in base.args], exponent)

    return term if term.variables.isdisjoint(values) else map_atoms(term, transform)


def get_free_atoms(term: Term) -> set[Atom]:
    """Return the atoms of `term`, except those in the body of a sum."""
    arguments = [arg for base in term.outer_atoms for arg in base.args[base.kind == "sum" :]]
    return set(term.outer_atoms).union(*map(get_free_atoms, arguments))


def replace_atoms(term: Term, values: dict[Atom, Term]) -> Term:
    """Replace the atoms in `values`, except in the body of a sum."""

    def transform(base: Atom, exponent: Exponent) -> Term:
        if base in values:
            return algebra.raise_to_power(values[base], int(exponent))
        start = int(base.kind == "sum")
        return rebuild_atom(
            base, [*base.args[:start], *(replace_atoms(arg, values) for arg in base.args[start:])], exponent
        )

    return term if term.atoms.isdisjoint(values) else map_atoms(term, transform)


@lru_cache(maxsize=1 << 12)
def differentiate(term: Term, name: str) -> Term:
    """Return the derivative in `name`, valid where `term` is defined and no singularity vanishes."""
    log_derivatives = {
        base: _compute_log_derivative(base, name) for base in term.outer_atoms if name in base.variables
    }
    parts = []
    for monomial, coefficient in term.parts.items():
        for base, exponent in monomial:
            if base in log_derivatives:
                parts.append(Term({monomial: coefficient}) * log_derivatives[base] * exponent)
    return algebra.cancel_factors(add_terms(parts))


def _compute_log_derivative(base: Atom, name: str) -> Term:
    """Return base'/base. The division by `base` cancels in the caller's product."""
    if base.kind == "var":
        return from_atom(base, -1)
    u, *other_arguments = base.args
    if base.kind in {"sum", "pow"} and all(name not in argument.variables for argument in other_arguments):
        if base.kind == "pow":
            return differentiate(u, name) * algebra.divide(other_arguments[0], u)
        return make_sum(differentiate(u, name), base.name, *other_arguments) * from_atom(base, -1)
    if base.kind == "sum" or (derivative := FUNCTIONS[base.kind].derivative) is None:
        raise RuleError(f"{base.kind} is not differentiable in {name}")
    if base.kind in {"abs", "inv"}:
        # These atoms have no inverse that would cancel.
        return differentiate(u, name) * algebra.divide(ONE if base.kind == "abs" else -ONE, u)
    return differentiate(u, name) * (ONE if base.kind == "exp" else derivative(u) * from_atom(base, -1))
