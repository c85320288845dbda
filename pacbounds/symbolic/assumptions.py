"""Fast, sound and incomplete reasoning about signs under the user's conditions."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice

import sympy
from flint import arb

from pacbounds.formula.functions import kl
from pacbounds.symbolic.enclosures import (
    REAL_LINE,
    EmptyRangeError,
    Point,
    Range,
    enclose,
    evaluate_at,
    get_sign,
)
from pacbounds.symbolic.expressions import (
    HALF,
    ONE,
    ZERO,
    Abbreviation,
    compute_size,
    create_symbol,
    expand_products,
    get_symbols,
    get_variables,
    iter_nodes,
    split_linear,
    substitute,
)
from pacbounds.symbolic.inequality import Inequality
from pacbounds.symbolic.sampling import Sampler

_MAX_DEPTH, _MAX_REWRITES = 3, 16
_MAX_REWRITTEN_SIZE = 150
_TYPICAL_POINT_COUNT, _EXTREME_POINT_COUNT = 7, 40


class Assumptions:
    """What is known about the variables: inequalities, and which variables are integers.

    `implies` never errs, provided that the expression is defined. `is_plausible` only consults samples.
    """

    def __init__(
        self,
        facts: Iterable[Inequality],
        integers: Iterable[sympy.Symbol] = (),
        variables: Iterable[sympy.Symbol] = (),
    ) -> None:
        self.facts, self.integers = tuple(dict.fromkeys(facts)), frozenset(integers)
        self.variables = get_variables(
            *variables, *(side for f in self.facts for side in (f.lesser, f.greater))
        )
        self.abbreviation_facts: dict[Abbreviation, tuple[Inequality, ...]] = {}
        self._abbreviations: dict[sympy.Expr, Abbreviation] = {}
        self._is_preferred: Callable[[Point], bool] | None = None
        self._remaining_rewrites = _MAX_REWRITES
        self._enclosures: dict[sympy.Expr, Range] = {}
        self._results: dict[tuple[sympy.Expr, bool], bool] = {}
        self._failed_depths: dict[tuple[sympy.Expr, bool], int] = {}
        self._sampled_signs: dict[sympy.Expr, frozenset[int]] = {}
        self._typical_signs: dict[sympy.Expr, int] = {}
        self.simplified: dict[sympy.Expr, sympy.Expr] = {}

    def extend(self, *facts: Inequality) -> Assumptions:
        """Return these assumptions together with `facts`."""
        extended_assumptions = Assumptions((*self.facts, *facts), self.integers, self.variables)
        extended_assumptions._abbreviations, extended_assumptions.abbreviation_facts = (
            dict(self._abbreviations),
            dict(self.abbreviation_facts),
        )
        extended_assumptions._is_preferred = self._is_preferred
        return extended_assumptions

    def prefer(self, is_preferred: Callable[[Point], bool]) -> Assumptions:
        """Return the same assumptions, with typical points that satisfy `is_preferred` if any is found."""
        assumptions_copy = self.extend()
        assumptions_copy._is_preferred = is_preferred
        return assumptions_copy

    def abbreviate(self, expression: sympy.Expr, lower_bounds: Iterable[sympy.Expr] = ()) -> Abbreviation:
        """Return a symbol for `expression`, and record the simple bounds on it that can be shown."""
        if expression in self._abbreviations:
            return self._abbreviations[expression]
        symbol = self._abbreviations[expression] = Abbreviation(
            create_symbol("A", *self.variables).name, expression
        )
        options = [
            [Inequality(ZERO, symbol, True), Inequality(ZERO, symbol), Inequality(symbol, ZERO, True)],
            [Inequality(3 * ONE, symbol), Inequality(ONE, symbol, True), Inequality(ONE, symbol)],
            [Inequality(symbol, ONE, True), Inequality(symbol, ONE)],
            *([Inequality(bound, symbol)] for bound in lower_bounds),
        ]
        implied_facts = (
            next((f for f in facts if self.implies(f.substitute({symbol: expression}))), None)
            for facts in options
        )
        facts = tuple(dict.fromkeys(filter(None, implied_facts)))
        self.ranges[symbol] = Assumptions([*self.facts, *facts]).ranges.get(symbol, REAL_LINE)
        self.abbreviation_facts[symbol] = facts
        self.facts, self.variables = (*self.facts, *facts), [*self.variables, symbol]
        return symbol

    @cached_property
    def ranges(self) -> dict[sympy.Symbol, Range]:
        """A range for each variable, from the facts that are affine in it with a constant slope."""
        ranges = dict.fromkeys(self.variables, REAL_LINE)
        bounds = [
            (symbol, line[0] > 0, -line[1] / line[0], fact.is_strict)
            for fact in self.facts
            for symbol in get_variables(fact.margin)
            if (line := split_linear(fact.margin, symbol)) and line[0].is_Rational
        ]
        for symbol, is_lower, bound, is_strict in bounds * 2:
            try:
                values = enclose(bound, ranges)
            except EmptyRangeError:
                continue
            end = values.low if is_lower else -values.high
            if symbol in self.integers and end.is_finite():
                end = (end.floor() + 1 if is_strict else end.ceil()).lower()
            low, high = ranges[symbol]
            ranges[symbol] = Range(max(low, end), high) if is_lower else Range(low, min(high, -end))
        return ranges

    @cached_property
    def sampler(self) -> Sampler:
        """The source of points that satisfy the facts."""
        return Sampler(self.facts, self.ranges, self.integers)

    @cached_property
    def typical_points(self) -> list[Point]:
        """Points at which formulas are ranked."""
        points = self.sampler.draw_points(_TYPICAL_POINT_COUNT, is_typical=True)
        if self._is_preferred is None:
            return points
        fallback_points = (
            p
            for kind in (True, False)
            for p in self.sampler.draw_points(_EXTREME_POINT_COUNT, is_typical=kind)
        )
        return list(islice(filter(self._is_preferred, fallback_points), _TYPICAL_POINT_COUNT)) or points

    @cached_property
    def points(self) -> list[Point]:
        """Points at which claims are tested."""
        return self.typical_points + self.sampler.draw_points(_EXTREME_POINT_COUNT, is_typical=False)

    def iter_ranking_points(self) -> Iterator[Point]:
        """Yield the typical points, and the others only on demand."""
        yield from self.typical_points
        yield from self.points[len(self.typical_points) :]

    def implies(self, inequality: Inequality) -> bool:
        """Return whether `inequality` is shown to follow from the facts."""
        return self._decide_nonnegative(inequality.margin, inequality.is_strict)

    def is_positive(self, expression: sympy.Expr) -> bool:
        """Return whether `expression > 0` is shown."""
        return self._decide_nonnegative(expression, True)

    def is_nonnegative(self, expression: sympy.Expr) -> bool:
        """Return whether `expression >= 0` is shown."""
        return self._decide_nonnegative(expression, False)

    def guess_sign(self, expression: sympy.Expr) -> int:
        """Propose the sign, 1 or -1, that `expression` has at most typical points."""
        if expression not in self._typical_signs:
            values = (evaluate_at(expression, point) for point in self.typical_points or [{}])
            self._typical_signs[expression] = compute_majority_sign(values)
        return self._typical_signs[expression]

    def is_plausible(self, inequality: Inequality) -> bool:
        """Return whether `inequality` is implied, or at least holds at every sample."""
        if self.implies(inequality):
            return True
        # A lemma knows an abbreviation only by its recorded bounds, which the samples do not explore.
        if any(isinstance(symbol, Abbreviation) for symbol in inequality.symbols):
            return False
        return bool(self.points) and not self._has_counterexample(inequality.margin, inequality.is_strict)

    def generalize(self, inequality: Inequality) -> tuple[sympy.Expr, sympy.Symbol, Inequality] | None:
        """Find a max, min, binomial or divergence of which one simple bound implies `inequality`.

        Return the node, a new variable for it, and the bound on that variable.
        """
        kinds = sympy.Max | sympy.Min | sympy.binomial | kl
        for node in [node for node in iter_nodes(inequality.margin) if isinstance(node, kinds)][-1:]:
            variable = create_symbol("y", inequality.margin, *self.variables)
            margin = substitute(inequality.margin, {node: variable})
            for bound in self._list_bounds(node, variable) if margin != variable else ():
                extended_assumptions = self.extend(bound)
                extended_assumptions.typical_points = [
                    {**p, variable.name: evaluate_at(node, p)} for p in self.typical_points
                ]
                if extended_assumptions._decide_nonnegative(margin, inequality.is_strict):
                    return node, variable, bound
        return None

    def _list_bounds(self, node: sympy.Expr, variable: sympy.Symbol) -> list[Inequality]:
        if isinstance(node, kl):
            return [Inequality(ZERO, variable, self.is_positive(node))]
        if isinstance(node, sympy.binomial):
            return [Inequality(ONE, variable)] if self.is_positive(node) else []
        order = 1 if isinstance(node, sympy.Max) else -1
        return [
            Inequality(*(argument, variable)[::order]) for argument in sorted(node.args, key=compute_size)
        ]

    def _has_counterexample(self, expression: sympy.Expr, is_strict: bool) -> bool:
        if expression not in self._sampled_signs:
            signs = set()
            for point in self.points:
                value = evaluate_at(expression, point)
                if value.is_zero() or get_sign(value):
                    signs.add(get_sign(value))
                if -1 in signs:
                    break
            self._sampled_signs[expression] = frozenset(signs)
        return -1 in self._sampled_signs[expression] or (is_strict and 0 in self._sampled_signs[expression])

    def _decide_nonnegative(self, expression: sympy.Expr, is_strict: bool) -> bool:
        self._remaining_rewrites = _MAX_REWRITES
        return self._prove_nonnegative(expression, is_strict, _MAX_DEPTH)

    def _prove_nonnegative(self, expression: sympy.Expr, is_strict: bool, depth: int) -> bool:
        key = (expression, is_strict)
        if key in self._results:
            return self._results[key]
        if self._failed_depths.get(key, -1) >= depth:
            return False
        self._failed_depths[key] = depth
        try:
            values = enclose(expression, self.ranges, self._enclosures)
        except EmptyRangeError:
            return False
        if values.low > 0 or (values.low >= 0 and not is_strict):
            result = True
        elif values.high < 0 or not get_variables(expression):
            result = False
        elif not (result := self._derive_sign(expression, is_strict, depth)):
            return False
        self._results[key] = result
        return result

    def _derive_sign(self, node: sympy.Expr, is_strict: bool, depth: int) -> bool:
        def shows(part: sympy.Expr, strict: bool = is_strict) -> bool:
            return self._prove_nonnegative(part, strict, depth)

        if any(fact.margin == node and fact.is_strict >= is_strict for fact in self.facts):
            return True
        if node.is_Mul:
            signs = [
                1 if shows(factor) else -1 if self._is_negative(factor, is_strict, depth) else 0
                for factor in node.args
            ]
            if all(signs):
                return signs.count(-1) % 2 == 0
        elif node.is_Pow:
            if node.exp.is_Rational and node.exp > 0 and shows(node.base):
                return True
            if shows(node.base, True) or (node.exp.is_even and shows(-node.base, True)):
                return True
        elif isinstance(node, sympy.exp):
            return True
        elif isinstance(node, sympy.log):
            large_factors = [
                f
                for f in sympy.Mul.make_args(node.args[0])
                if not f.is_Atom and self._prove_nonnegative(f - 1, False, 0)
            ]
            return shows(node.args[0] - 1) or any(
                shows(sympy.log(node.args[0] / factor)) for factor in large_factors[-1:]
            )
        elif isinstance(node, sympy.Max | sympy.Min):
            return (any if isinstance(node, sympy.Max) else all)(map(shows, node.args))
        elif isinstance(node, kl):
            return shows(node.args[0] - node.args[1]) or shows(node.args[1] - node.args[0])
        elif isinstance(node, sympy.binomial):
            return shows(node.args[1], False) and shows(node.args[0] - node.args[1], False)
        elif node.is_Add and all(shows(term, False) for term in node.args) and any(map(shows, node.args)):
            return True
        if (
            depth == 0
            or self._remaining_rewrites <= 0
            or compute_size(node) > _MAX_REWRITTEN_SIZE
            or self._is_refuted(node)
        ):
            return False
        self._remaining_rewrites -= 1
        lower_bounds = self._iter_lower_bounds(node, depth - 1)
        if any(
            self._prove_nonnegative(bound, is_strict and not is_gain, depth - 1)
            for bound, is_gain in lower_bounds
        ):
            return True
        return depth >= _MAX_DEPTH - 1 and self.generalize(Inequality(ZERO, node, is_strict)) is not None

    def _is_negative(self, node: sympy.Expr, is_strict: bool, depth: int) -> bool:
        if isinstance(node, sympy.log):
            return self._prove_nonnegative(1 - node.args[0], is_strict, depth)
        if node.is_Pow and node.exp.is_odd:
            return self._is_negative(node.base, True, depth)
        return self._prove_nonnegative(-node, is_strict, depth)

    def _is_refuted(self, node: sympy.Expr) -> bool:
        return any(evaluate_at(node, point) < 0 for point in self.typical_points)

    def _iter_lower_bounds(self, node: sympy.Expr, depth: int) -> Iterator[tuple[sympy.Expr, bool]]:
        """Yield expressions whose sign implies that of `node`, and whether they even make it strict."""
        if node.is_Add:
            numerator, denominator = node.as_numer_denom()
            if get_variables(denominator):
                for sign in (1, -1):
                    if self._prove_nonnegative(sign * denominator, True, depth):
                        yield expand_products(sign * numerator), False
        if (expanded_node := expand_products(node)) != node:
            yield expanded_node, False
        terms = sympy.Add.make_args(node)
        if node.is_Add:
            common_symbols = set.intersection(*(set(get_symbols(term)) for term in terms))
            if common_symbols and (factored_node := sympy.factor_terms(node)).is_Mul:
                yield factored_node, False
            yield from ((bound, False) for bound in self._iter_inverted_forms(node, depth))
        for fact in self.facts:
            if not fact.margin.is_Symbol and fact.symbols & get_symbols(node):
                for multiplier in self._iter_multipliers(terms, fact.margin):
                    if self._prove_nonnegative(multiplier, False, 0):
                        remainder = node - sympy.Add(
                            *(multiplier * t for t in sympy.Add.make_args(fact.margin))
                        )
                        yield remainder, fact.is_strict and self._prove_nonnegative(multiplier, True, 0)
        if len(terms) > 2:
            for term in terms:
                if self._prove_nonnegative(term, False, depth):
                    yield node - term, self._prove_nonnegative(term, True, depth)

    def _iter_inverted_forms(self, node: sympy.Add, depth: int) -> Iterator[sympy.Expr]:
        """Remove a logarithm, an exponential or a square root by applying its inverse to both sides."""
        logarithms = [term.as_coeff_Mul() for term in node.args]
        if all(c.is_Rational and abs(c) <= 4 and (f == 1 or isinstance(f, sympy.log)) for c, f in logarithms):
            yield sympy.Mul(*((sympy.E if f == 1 else f.args[0]) ** c for c, f in logarithms)) - 1
        for term in node.args:
            coefficient, function = term.as_coeff_Mul()
            rest = node - term
            if isinstance(function, sympy.exp) and rest.is_Rational and rest / coefficient < 0:
                yield (function.args[0] - sympy.log(-rest / coefficient)) * (1 if coefficient > 0 else -1)
            if any(
                f.is_Pow and f.exp in (HALF, -HALF) and get_variables(f) for f in sympy.Mul.make_args(term)
            ):
                if self._prove_nonnegative(term, False, depth):
                    yield expand_products(term**2 - rest**2)
                elif self._prove_nonnegative(rest, False, depth):
                    yield expand_products(rest**2 - term**2)

    @staticmethod
    def _iter_multipliers(terms: tuple[sympy.Expr, ...], fact: sympy.Expr) -> Iterator[sympy.Expr]:
        """Yield the multiples of `fact` that cancel one of `terms`."""
        multipliers = []
        for fact_term in sympy.Add.make_args(fact):
            factors = [f.as_base_exp() for f in sympy.Mul.make_args(fact_term) if get_variables(f)]
            for term in terms if factors else ():
                powers = term.as_powers_dict()
                if all((powers.get(base, 0) * ONE / exponent).is_positive for base, exponent in factors):
                    multipliers.append(term / fact_term)
        yield from dict.fromkeys(multipliers)


def compute_majority_sign(values: Iterable[arb]) -> int:
    """Return the most frequent sign among the enclosures `values`, and 1 on a tie."""
    return -1 if sum(map(get_sign, values)) < 0 else 1
