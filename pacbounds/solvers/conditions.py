"""The conditions of a symbolic answer: which are needed, and which are implied by its symbols' domains."""

from collections.abc import Iterable, Mapping

import sympy

from pacbounds.errors import NotApplicableError, UndefinedError
from pacbounds.formula.condition import Condition
from pacbounds.formula.conversion import substitute_values
from pacbounds.formula.functions import MinOfBounds, Phi, tau
from pacbounds.formula.parse import to_canonical_form
from pacbounds.numeric.evaluation import Number, is_symbolic
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.validation import POSITIVE_COUNT, PROBABILITY, Constraint, compile_constraint

M: sympy.Symbol = sympy.Symbol("m")
_MAX_SIMPLIFIED_OPERATIONS = 25

type Domains = Mapping[str, Constraint]
"""The constraint on each symbol that stands alone as an argument. Any other symbol is non-negative."""


def collect_domains(arguments: Iterable[tuple[Number, Constraint]]) -> tuple[Domains, list[sympy.Rel]]:
    """Return the domains of the arguments that are symbols, and the conditions on those that are formulas."""
    domains: dict[str, Constraint] = {}
    conditions = []
    for value, constraint in arguments:
        if isinstance(value, sympy.Symbol) and domains.setdefault(value.name, constraint) == constraint:
            continue
        if is_symbolic(value):
            conditions += [
                substitute_values(c.relation, {"x": value}) for c in compile_constraint("x", constraint)
            ]
    return domains, conditions


def reduce_conditions(relations: Iterable[sympy.Rel], domains: Domains) -> tuple[Condition, ...]:
    """Return `relations` without duplicates, and without those that `domains` or a simpler one implies.

    Raises `NotApplicableError` if one of them has no symbols and is false.
    """
    ranges = {name: _parametrize_domain(constraint) for name, constraint in domains.items()}
    conditions = [c for c in dict.fromkeys(map(Condition, relations)) if not _decide_constant(c)]
    lower_bounds: dict[str, Condition] = {}
    for condition in conditions:
        if (bound := _get_lower_bound(condition)) and not _is_implied(condition.relation, ranges):
            name, parametrization = bound
            ranges[name], lower_bounds[name] = parametrization, condition
    required_conditions = (
        c for c in conditions if c in lower_bounds.values() or not _is_implied(c.relation, ranges)
    )
    simplified_conditions = dict.fromkeys(
        _cancel_positive_factors(condition, ranges) for condition in required_conditions
    )
    strict_margins = {
        c.relation.gts - c.relation.lts for c in simplified_conditions if c.relation.rel_op in ("<", ">")
    }
    retained_conditions = [
        c for c in simplified_conditions if not _is_square_of_any(c.relation, strict_margins)
    ]
    # Of two equivalent conditions, the later one is removed first, so the earlier one stays.
    for condition in retained_conditions[::-1]:
        if any(
            other_condition is not condition and _is_implied_by(condition, other_condition)
            for other_condition in retained_conditions
        ):
            retained_conditions.remove(condition)
    return tuple(retained_conditions)


def _cancel_positive_factors(condition: Condition, ranges: Mapping[str, sympy.Expr]) -> Condition:
    """Rewrite a comparison of a rational function with zero, such as `1 - r/eps > 0` as `eps > r`."""
    relation = condition.relation
    if 0 not in relation.args or not _is_simple(relation):
        return condition
    is_equation = relation.rel_op == "=="
    margin = relation.lhs - relation.rhs if is_equation else relation.gts - relation.lts
    if not margin.is_rational_function():
        return condition
    factors = sympy.Mul.make_args(sympy.factor(margin))
    margin = sympy.Mul(*(f for f in factors if not _is_implied(sympy.Gt(f, 0, evaluate=False), ranges)))
    negative_terms, positive_terms = sympy.sift(
        sympy.Add.make_args(margin), lambda t: t.could_extract_minus_sign(), binary=True
    )
    operator = sympy.Eq if is_equation else sympy.Ge if "=" in relation.rel_op else sympy.Gt
    return Condition(operator(sympy.Add(*positive_terms), -sympy.Add(*negative_terms), evaluate=False))


def _is_implied_by(condition: Condition, other: Condition) -> bool:
    """Return whether the two differ only in a constant or in strictness, and `other` is no weaker."""
    first_relation, second = condition.relation, other.relation
    if first_relation.rel_op[0] not in "<>" or second.rel_op[0] not in "<>":
        return False
    slack = (first_relation.gts - second.gts) - (first_relation.lts - second.lts)
    if slack == 0:
        return "=" in first_relation.rel_op or "=" not in second.rel_op
    return bool(slack.is_Rational and slack > 0)


def _is_square_of_any(relation: sympy.Rel, positives: set[sympy.Expr]) -> bool:
    base, exponent = relation.lhs.as_base_exp()
    return bool(
        relation.rel_op == ">" and relation.rhs == 0 and exponent.is_even and {base, -base} & positives
    )


def _decide_constant(condition: Condition) -> bool:
    """Return whether `condition` has no symbols, in which case it must hold."""
    if condition.relation.free_symbols:
        return False
    try:
        if CompiledRelation(condition.relation).decide({}).holds:
            return True
    except UndefinedError:
        pass
    raise NotApplicableError(f"the closed form needs {condition}, which is false")


def _parametrize_domain(constraint: Constraint) -> sympy.Expr:
    if constraint == PROBABILITY:
        return 1 / (1 + sympy.Dummy(positive=True))
    return sympy.Dummy(positive=True) if constraint == POSITIVE_COUNT else sympy.Dummy(nonnegative=True)


def _get_lower_bound(condition: Condition) -> tuple[str, sympy.Expr] | None:
    """For `symbol >= n` with an integer n >= 1, return the symbol and a parametrization of its range."""
    relation = condition.relation
    if (
        relation.rel_op in (">=", "<=")
        and relation.gts.is_Symbol
        and relation.lts.is_Integer
        and relation.lts >= 1
    ):
        return relation.gts.name, relation.lts + sympy.Dummy(nonnegative=True)
    return None


def _is_simple(relation: sympy.Rel) -> bool:
    """Return whether the relation is small enough to expand."""
    if relation.rel_op == "!=" or sympy.count_ops(relation) > _MAX_SIMPLIFIED_OPERATIONS:
        return False
    return not any(power.exp.is_Integer and abs(power.exp) > 8 for power in relation.atoms(sympy.Pow))


def _is_implied(relation: sympy.Rel, ranges: Mapping[str, sympy.Expr]) -> bool:
    if relation.rel_op == "==" or not _is_simple(relation):
        return False
    margin = relation.gts - relation.lts
    values = {
        s: ranges[s.name] if s.name in ranges else sympy.Dummy(nonnegative=True) for s in margin.free_symbols
    }
    numerator, denominator = sympy.fraction(sympy.together(margin.xreplace(values)))
    numerator = sympy.expand_mul(numerator)
    return bool(
        denominator.is_positive
        and (numerator.is_nonnegative if "=" in relation.rel_op else numerator.is_positive)
    )


def bound_log_slope(formula: sympy.Expr, max_slope: sympy.Expr) -> tuple[sympy.Rel, ...]:
    """Return conditions under which the derivative of ln(`formula`) in m is at most `max_slope`.

    Sauer's sum and `tau` are bounds at every m, so they count as constants. A binomial coefficient counts
    as one from where it is past its maximum in the lower index.
    """
    formula = to_canonical_form(formula)
    binomials = sorted((call for call in formula.atoms(sympy.binomial) if call.has(M)), key=str)
    conditions = [sympy.Ge(n, 2 * k, evaluate=False) for n, k in (call.args for call in binomials)]
    constants = {
        call: sympy.Dummy(positive=True) for call in formula.atoms(sympy.binomial, Phi, tau, MinOfBounds)
    }
    masked_formula = formula.xreplace(constants)
    slope = sympy.Add(
        *(sympy.cancel(_differentiate_log(factor)) for factor in sympy.Mul.make_args(masked_formula))
    )
    if slope.has(
        sympy.Derivative, sympy.Subs, sympy.Heaviside, sympy.polygamma, sympy.sign, *constants.values()
    ):
        successor = to_canonical_form(substitute_values(formula, {"m": M + 1}))
        return (*conditions, sympy.Le(successor, sympy.exp(max_slope) * formula, evaluate=False))
    negative_terms, positive_terms = sympy.sift(
        sympy.Add.make_args(slope), lambda term: term.could_extract_minus_sign(), binary=True
    )
    return (
        *conditions,
        sympy.Le(sympy.Add(*positive_terms), max_slope - sympy.Add(*negative_terms), evaluate=False),
    )


def _differentiate_log(factor: sympy.Expr) -> sympy.Expr:
    base, exponent = factor.as_base_exp()
    return exponent.diff(M) * sympy.log(base) + exponent * base.diff(M) / base
