"""Orders of growth in limits that the caller chooses, and their verification."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product

import sympy
from flint import fmpq

from pacbounds.errors import InputError, NotApplicableError, format_suggestion, quote_value
from pacbounds.formula.functions import kl
from pacbounds.formula.parse import canonicalize_name
from pacbounds.formula.text import format_text
from pacbounds.rendering.document import Document, Equation, Math, Notation, Prose, join_prose
from pacbounds.rendering.renderable import Json, Renderable
from pacbounds.symbolic.assumptions import Assumptions
from pacbounds.symbolic.enclosures import Point, evaluate_at
from pacbounds.symbolic.expressions import (
    ONE,
    compute_size,
    expand_products,
    get_symbols,
    get_variables,
    reject_hidden_dependence,
    substitute,
    unmask_integers,
)
from pacbounds.symbolic.inequality import Inequality, format_formula, require_positive
from pacbounds.symbolic.sampling import LARGE_VALUE
from pacbounds.symbolic.simplification import extract_common_factor, to_printable
from pacbounds.validation import validate_string
lazy from pacbounds import verify

type Limits = Mapping[str, str | int | float | sympy.Expr]

SMALL_BY_DEFAULT = frozenset({"eps", "delta", "gamma"})
ORDER_TIMEOUT = 20
_MAX_CHECKED_SIZE = 70
_INFINITY_NAMES = frozenset({"oo", "inf", "infinity", "∞"})


class _CancellationError(Exception):
    """The leading terms of a sum may cancel, or their order depends on the relative speed of the limits."""


@dataclass(frozen=True, eq=False, repr=False)
class Order(Renderable):
    """`formula` lies between two constant multiples of `value`, in the `limits`.

    Attributes
    ----------
    formula, value : sympy.Expr
    limits : dict
        Maps a name to "0" or "oo". Every other symbol is positive and fixed, and the constants may depend on
        it.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.find_order("d*ln(m) + m", limits={"m": "oo"}).value
    m
    """

    formula: sympy.Expr
    value: sympy.Expr
    limits: Mapping[str, str]
    facts: tuple[Inequality, ...] = ()
    _verdicts: list[verify.Verdict | None] = field(default_factory=list)

    def prove(self, timeout: float = ORDER_TIMEOUT) -> verify.Verdict | None:
        """Have the kernel check `c*value <= formula <= C*value` near the limits, for constants from samples.

        Parameters
        ----------
        timeout : float, default 20
            Seconds.

        Returns
        -------
        Verdict or None
            None if the samples suggest no constants, as when they depend on a fixed symbol.
        """
        if not self._verdicts or not self._verdicts[-1]:
            statement = self._propose_statement()
            self._verdicts.append(statement and verify.prove(*statement, timeout=timeout))
        return self._verdicts[-1]

    @property
    def status(self) -> str:
        """ "proved" or "unproved", after one attempt. No proof is attempted for a long formula."""
        if not self._verdicts and compute_size(self.formula) <= _MAX_CHECKED_SIZE:
            self.prove()
        return "proved" if self._verdicts and self._verdicts[-1] else "unproved"

    def _propose_statement(self) -> tuple[str, list[str]] | None:
        variables = get_variables(self.formula, self.value)
        fixed_symbols = [symbol for symbol in variables if symbol.name not in self.limits]
        facts = [fact for fact in self.facts if fact.symbols <= set(variables)]
        starts = [sympy.Integer(16), sympy.Integer(10**6)]
        starts += [
            16 * sympy.Mul(*((s + 1 / s) ** power for s in fixed_symbols))
            for power in ((2, 4) if fixed_symbols else ())
        ]
        for start in starts:
            region = [require_positive(symbol) for symbol in variables] + [
                Inequality(start, s) if self.limits[s.name] == "oo" else Inequality(s, 1 / start)
                for s in variables
                if s.name in self.limits
            ]
            points = Assumptions([*region, *facts], (), variables).points
            ratios = [abs(evaluate_at(self.formula / self.value, point)) for point in points]
            if ratios and all(r.is_finite() and r > 0 for r in ratios) and max(ratios) < 30 * min(ratios):
                low, high = (
                    sympy.Integer(2) ** int((r.log() / r.const_log2()).mid().floor().unique_fmpz())
                    for r in (min(ratios), max(ratios))
                )
                sign = 1 if evaluate_at(self.formula / self.value, points[0]) > 0 else -1
                sides = (low / 16 * self.value, sign * self.formula, 32 * high * self.value)
                return " <= ".join(map(format_formula, sides)), [
                    fact.text for fact in dict.fromkeys([*region, *facts])
                ]
        return None

    def _describe_limits(self) -> Prose:
        limit_clauses = [
            t"{sympy.Symbol(name)}{Notation(f' -> {limit}', r' \to \infty' if limit == 'oo' else r' \to 0')}"
            for name, limit in self.limits.items()
        ]
        return (
            t" as {join_prose(', ', limit_clauses)} ({self.status})" if limit_clauses else t" ({self.status})"
        )

    def to_prose(self) -> Prose:
        """Return the order, its limits and its proof status."""
        return t"{Math(to_printable(self.value), unevaluated=False)}{self._describe_limits()}"

    def to_document(self) -> Document:
        """Return the order, its limits and its proof status."""
        return [Equation(t"{Math(to_printable(self.value), unevaluated=False)}", self._describe_limits())]

    def to_json(self) -> dict[str, Json]:
        """Return the order as a JSON object, as `--json` prints it."""
        value = format_text(to_printable(self.value), unevaluated=False)
        return {"value": value, "limits": dict(self.limits), "status": self.status}


def compute_order(
    formula: sympy.Expr, limits: Limits | None, assumptions: Assumptions | None = None
) -> Order:
    """Return the order of `formula`, which is in internal form.

    By default eps, delta and gamma tend to 0, as does a variable that `assumptions` bound above, and the
    others to infinity. If the order depends on the relative speeds, fewer variables move.
    """
    variables = get_variables(formula)
    candidates = (
        [_validate_limits(limits, variables)]
        if limits is not None
        else _list_default_limits(variables, assumptions)
    )
    typical_points = assumptions.typical_points if assumptions else []
    if limits is not None and assumptions and not _is_reachable(candidates[0], assumptions):
        raise InputError("limits contradicts the conditions, with the other variables fixed")
    for candidate in candidates:
        for symbol in candidate:
            reject_hidden_dependence(variables, symbol)
        try:
            value = _Expansion(candidate, typical_points[0] if typical_points else {}).compute_order(formula)
        except _CancellationError:
            continue
        facts = assumptions.facts if assumptions else ()
        return Order(
            formula, unmask_integers(value), {s.name: limit for s, limit in candidate.items()}, facts
        )
    raise NotApplicableError(
        f"the order of {quote_value(format_formula(formula))} was not determined, "
        "because its leading terms cancel "
        "or depend on the relative speed of the limits; pass limits for one variable"
    )


def _validate_limits(limits: Limits, variables: list[sympy.Symbol]) -> dict[sympy.Symbol, str]:
    if not isinstance(limits, Mapping) or not limits:
        raise InputError(f'limits must be a dict such as {{"m": "oo", "eps": 0}}, not {quote_value(limits)}')
    names, validated_limits = [symbol.name for symbol in variables], {}
    for key, limit in limits.items():
        name, text = canonicalize_name(validate_string(key, "a key of limits")), str(limit).strip().lower()
        if name not in names:
            raise InputError(
                f"limits names {quote_value(name)}, which is not in the formula"
                f"{format_suggestion(name, names)}"
            )
        if text.removeprefix("+") not in _INFINITY_NAMES and text not in ("0", "0.0", "0+"):
            raise InputError(f"the limit of {name} must be 0 or oo, not {quote_value(limit)}")
        validated_limits[sympy.Symbol(name)] = "0" if text.startswith("0") else "oo"
    return validated_limits


def _list_default_limits(
    variables: list[sympy.Symbol], assumptions: Assumptions | None
) -> list[dict[sympy.Symbol, str]]:
    limits = {}
    for symbol in variables:
        values = assumptions.ranges.get(symbol) if assumptions else None
        is_small = symbol.name in SMALL_BY_DEFAULT or (values is not None and values.high.is_finite())
        if not (is_small and values is not None and values.low > 0):
            limits[symbol] = "0" if is_small else "oo"
    small_symbol_limits = {
        symbol: limit for symbol, limit in limits.items() if symbol.name in SMALL_BY_DEFAULT
    }
    options = [
        limits,
        small_symbol_limits,
        *({symbol: limit} for symbol, limit in reversed(small_symbol_limits.items())),
    ]
    if assumptions:
        options = [option for option in options if _is_reachable(option, assumptions)]
    return [option for option in options if option or not variables]


def _is_reachable(limits: Mapping[sympy.Symbol, str], assumptions: Assumptions) -> bool:
    """Return whether points near the limits satisfy the assumptions, with the other variables fixed."""
    ends = {s.name: LARGE_VALUE if limit == "oo" else 1 / LARGE_VALUE for s, limit in limits.items()}
    for fact in assumptions.facts:
        is_mixed = len({symbol in limits for symbol in get_variables(fact.margin)}) > 1
        if is_mixed and all(evaluate_at(fact.margin, {**p, **ends}) < 0 for p in assumptions.typical_points):
            return False
    cutoff = sympy.Integer(1000)
    region = [
        Inequality(cutoff, s) if limit == "oo" else Inequality(s, 1 / cutoff) for s, limit in limits.items()
    ]
    return bool(assumptions.extend(*region).sampler.draw_points(1, is_typical=True))


type _Terms = tuple[int, list[sympy.Expr]]
"""A sign, and positive products whose sum has the order of the expression's absolute value."""


class _Expansion:
    """Computes orders bottom-up, on the scale exp(X), X, ln(X), ln(ln(X)) of each variable."""

    def __init__(self, limits: Mapping[sympy.Symbol, str], typical_point: Point) -> None:
        self._limits, self._typical_point = limits, typical_point

    def compute_order(self, formula: sympy.Expr) -> sympy.Expr:
        total = sympy.Add(*self._expand(formula)[1])
        return extract_common_factor(total) if total.is_Add else total

    def _has_limit_variable(self, node: sympy.Expr) -> bool:
        return not get_symbols(node).isdisjoint(self._limits)

    def _expand(self, node: sympy.Expr) -> _Terms:
        if not self._has_limit_variable(node):
            return self._expand_constant(node)
        if node.is_Symbol:
            return 1, [node]
        if node.is_Mul:
            parts = list(map(self._expand, node.args))
            products = [sympy.Mul(*factors) for factors in product(*(terms for _, terms in parts))]
            return sympy.prod(sign for sign, _ in parts), self._prune_terms(products)
        if node.is_Add:
            return self._expand_sum(node)
        if node.is_Pow and not self._has_limit_variable(node.exp):
            return self._expand_power(*node.args)
        if node.is_Pow or isinstance(node, sympy.exp):
            exponent = node.exp * sympy.log(node.base) if node.is_Pow else node.args[0]
            return 1, [ONE if all(self._get_trend(t) in (0, -1) for t in self._expand(exponent)[1]) else node]
        if isinstance(node, sympy.log):
            return self._expand_logarithm(node.args[0])
        if isinstance(node, sympy.Max | sympy.Min):
            return self._expand_extremum(node)
        if isinstance(node, sympy.floor | sympy.ceiling):
            sign, terms = self._expand(node.args[0])
            if isinstance(node, sympy.ceiling) and sign > 0:
                return 1, self._prune_terms([*terms, ONE])
            if any(self._get_trend(term) == 1 for term in terms):
                return sign, terms
        if isinstance(node, kl):
            try:
                return self._expand(node.rewrite(sympy.log))
            except _CancellationError:
                return 1, [node]
        return 1, [node]

    def _expand_constant(self, node: sympy.Expr) -> _Terms:
        point = {
            s.name: fmpq(7 + index) ** (-1 if s.name in SMALL_BY_DEFAULT else 1)
            for index, s in enumerate(get_variables(node))
        }
        sign = -1 if evaluate_at(node, {**point, **self._typical_point}) < 0 else 1
        factors = [factor for factor in sympy.Mul.make_args(sign * node) if get_variables(factor)]
        magnitude = sympy.Mul(*factors)
        numbers = (sign * node) / magnitude
        return sign, [-magnitude if evaluate_at(numbers, {}) < 0 else magnitude]

    def _expand_power(self, base: sympy.Expr, exponent: sympy.Expr) -> _Terms:
        sign, terms = self._expand(base)
        if sign < 0 and not exponent.is_Integer:
            raise _CancellationError
        if get_variables(exponent):
            return 1, [base**exponent]
        sign = sign if exponent.is_odd else 1
        if len(terms) == 1 or exponent.is_positive:
            return sign, [
                sympy.Mul(*(b ** (e * exponent) for b, e in term.as_powers_dict().items())) for term in terms
            ]
        return sign, [extract_common_factor(sympy.Add(*terms)) ** exponent]

    def _expand_sum(self, node: sympy.Expr) -> _Terms:
        parts = list(map(self._expand, node.args))
        sides = {
            sign: self._prune_terms([t for s, terms in parts if s == sign for t in terms]) for sign in (1, -1)
        }
        for sign in (1, -1):
            if sides[sign] and all(
                any(self._compare_terms(t, other_term) == 1 for t in sides[sign])
                for other_term in sides[-sign]
            ):
                return sign, sides[sign]
        if (expanded_node := expand_products(node)) != node:
            try:
                return self._expand(expanded_node)
            except _CancellationError:
                pass
        return self._expand_series(node)

    def _expand_series(self, node: sympy.Expr) -> _Terms:
        """Resolve a cancellation in one variable by its leading term."""
        limit_variables = [symbol for symbol in get_variables(node) if symbol in self._limits]
        if (
            len(limit_variables) != 1
            or compute_size(node) > 120
            or node.has(sympy.Max, sympy.Min, sympy.floor, sympy.ceiling)
        ):
            raise _CancellationError
        infinitesimal = sympy.Dummy(positive=True)
        positive_dummies = {
            symbol: sympy.Dummy(symbol.name, positive=True)
            for symbol in get_symbols(node) - set(limit_variables)
        }
        is_infinite = self._limits[limit_variables[0]] == "oo"
        try:
            local_form = substitute(
                node,
                {**positive_dummies, limit_variables[0]: 1 / infinitesimal if is_infinite else infinitesimal},
            )
            leading_term = sympy.expand_log(local_form).as_leading_term(infinitesimal)
        except ValueError, NotImplementedError, sympy.PoleError, RecursionError:
            raise _CancellationError from None
        inverse_substitution = {dummy: symbol for symbol, dummy in positive_dummies.items()} | {
            infinitesimal: 1 / limit_variables[0] if is_infinite else limit_variables[0]
        }
        leading_term = sympy.factor_terms(substitute(leading_term, inverse_substitution))
        if leading_term == 0 or any(
            factor.is_Add and self._has_limit_variable(factor) for factor in sympy.Mul.make_args(leading_term)
        ):
            raise _CancellationError
        return self._expand(leading_term)

    def _expand_logarithm(self, argument: sympy.Expr) -> _Terms:
        sign, terms = self._expand(argument)
        if sign < 0:
            raise _CancellationError
        trends = set(map(self._get_trend, terms))
        if trends == {0}:
            return self._expand_bounded_logarithm(argument)
        if trends == {-1} and len(terms) == 1:
            return -1, self._expand_growing_logarithm(1 / terms[0])
        if trends <= {0, 1}:
            growing_terms = (term for term in terms if self._get_trend(term) == 1)
            return 1, self._prune_terms(
                [part for term in growing_terms for part in self._expand_growing_logarithm(term)]
            )
        logarithm = sympy.log(argument)
        if (
            argument.is_Add
            and all(self._expand(term)[0] > 0 for term in argument.args)
            and (1 in trends or ONE in argument.args)
        ):
            return 1, [logarithm]
        # A logarithm such as ln(m/d) has no simpler order, and is its own.
        if len(terms) == 1:
            return 1, [logarithm]
        raise _CancellationError

    def _expand_bounded_logarithm(self, argument: sympy.Expr) -> _Terms:
        """The argument has a finite positive limit, and if that is 1 then ln(1 + w) has the order of w."""
        try:
            sign, terms = self._expand(argument - 1)
        except _CancellationError:
            sign, terms = self._expand_series(sympy.log(argument))
        return (sign, terms) if all(self._get_trend(term) == -1 for term in terms) else (sign, [ONE])

    def _expand_growing_logarithm(self, term: sympy.Expr) -> list[sympy.Expr]:
        parts = []
        for base, exponent in term.as_powers_dict().items():
            if base is sympy.E or self._has_limit_variable(exponent):
                parts += self._expand(exponent * sympy.log(base))[1]
            elif self._has_limit_variable(base):
                is_growing = self._get_trend(base) == 1
                if is_growing == (not exponent.could_extract_minus_sign()):
                    weight = self._expand(exponent)[1][0]
                    parts.append(weight * sympy.log(base if is_growing else 1 / base))
        return self._prune_terms(parts)

    def _expand_extremum(self, node: sympy.Expr) -> _Terms:
        parts = list(map(self._expand, node.args))
        positive_parts = [terms for sign, terms in parts if sign > 0]
        if isinstance(node, sympy.Max) and positive_parts:
            return 1, self._prune_terms([term for terms in positive_parts for term in terms if term != 0])
        if len(positive_parts) < len(parts):
            raise _CancellationError
        for terms in positive_parts:
            if all(
                any(self._compare_terms(o, t) in (0, 1) for o in other_terms)
                for other_terms in positive_parts
                for t in terms
            ):
                return 1, terms
        return 1, [sympy.Min(*(sympy.Add(*terms) for terms in positive_parts), evaluate=False)]

    def _prune_terms(self, terms: list[sympy.Expr]) -> list[sympy.Expr]:
        terms = list(dict.fromkeys(terms))
        return [
            term
            for term in terms
            if not any(self._compare_terms(other_term, term) == 1 for other_term in terms)
        ]

    def _compare_terms(self, first: sympy.Expr, second: sympy.Expr) -> int | None:
        return self._get_trend(first / second) if second != 0 else 1

    def _get_trend(self, term: sympy.Expr) -> int | None:
        """Return 1, -1 or 0 if a product tends to infinity, tends to 0 or is constant, and otherwise None."""
        scales: dict[sympy.Expr, dict[int, sympy.Expr]] = {}
        for base, exponent in term.as_powers_dict().items():
            if base is sympy.E or self._has_limit_variable(exponent):
                exponent = exponent * sympy.log(base)
                if not self._has_limit_variable(exponent):
                    continue
                sign, terms = self._expand(exponent)
                variables = [s for s in get_variables(exponent) if s in self._limits]
                powers = (t / self._get_divergent_form(variables[0]) ** sympy.Rational(1, 100) for t in terms)
                if len(variables) != 1 or not any(self._get_trend(power) == 1 for power in powers):
                    return None
                scale = scales.setdefault(variables[0], {})
                if scale.setdefault(-1, sympy.Integer(sign)) != sign:
                    return None
            elif self._has_limit_variable(base):
                level, inner_argument = 0, base
                while isinstance(inner_argument, sympy.log):
                    level, inner_argument = level + 1, inner_argument.args[0]
                symbol = next(
                    (
                        s
                        for s in self._limits
                        if inner_argument == (self._get_divergent_form(s) if level else s)
                    ),
                    None,
                )
                if symbol is None or not exponent.is_Rational:
                    return None
                scales.setdefault(symbol, {})[level] = (
                    exponent if level or self._limits[symbol] == "oo" else -exponent
                )
        signs = {int(sympy.sign(scale[min(scale)])) for scale in scales.values()}
        return None if len(signs) > 1 else max(signs, default=0)

    def _get_divergent_form(self, symbol: sympy.Symbol) -> sympy.Expr:
        return symbol if self._limits[symbol] == "oo" else 1 / symbol
