"""Equal and shorter forms of a formula, as a paper would print them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import reduce

import sympy
from sympy.codegen.cfunctions import log2

from pacbounds.formula.function_table import BIG_OPERATORS
from pacbounds.symbolic.assumptions import Assumptions
from pacbounds.symbolic.expressions import (
    HALF,
    ONE,
    ZERO,
    compute_size,
    distribute,
    expand_products,
    get_symbols,
    get_variables,
    rebuild,
    substitute,
    unmask_integers,
)

_MAX_FACTORED_SIZE, _MAX_GENERATOR_DEGREE = 90, 6
_MAX_NUMBER_IN_LOGARITHM = 10**7

type _Powers = dict[sympy.Expr, sympy.Expr]


def simplify_formula(expression: sympy.Expr, assumptions: Assumptions) -> sympy.Expr:
    """Return a short expression that equals `expression` wherever it is defined under `assumptions`."""
    if not expression.args or isinstance(expression, BIG_OPERATORS):
        return expression
    if expression not in assumptions.simplified:
        result = _simplify_node(expression, assumptions)
        assumptions.simplified[expression] = result
        assumptions.simplified.setdefault(result, result)
    return assumptions.simplified[expression]


def _simplify_node(node: sympy.Expr, assumptions: Assumptions) -> sympy.Expr:
    arguments = [simplify_formula(argument, assumptions) for argument in node.args]
    if node.is_Pow:
        return _simplify_power(arguments[0], arguments[1], assumptions)
    node = rebuild(node, arguments)
    if node.is_Add:
        return min(_iter_sum_forms(node, assumptions), key=compute_size)
    if node.is_Mul:
        return _simplify_product(node, assumptions)
    if isinstance(node, sympy.log):
        return min(node, combine_logarithms(node, assumptions), key=_compute_logarithm_size)
    if isinstance(node, sympy.exp):
        return min(_extract_powers(node.args[0]), node, key=compute_size)
    return node


def _compute_logarithm_size(expression: sympy.Expr) -> float:
    """A power with a symbolic exponent inside a logarithm may evaluate to a huge integer."""
    arguments = (node.args[0] for node in expression.atoms(sympy.log))
    powers = (factor for argument in arguments for factor in sympy.Mul.make_args(argument))
    return compute_size(expression) + sum(9 for power in powers if get_symbols(power.as_base_exp()[1]))


def _iter_sum_forms(total: sympy.Expr, assumptions: Assumptions) -> Iterator[sympy.Expr]:
    forms = [combine_logarithms(total, assumptions)] if total.has(sympy.log) else []
    forms.append(total)
    if compute_size(total) <= _MAX_FACTORED_SIZE and any(a.has(sympy.Add) for a in total.args):
        forms.append(expand_products(total))
        if any(
            f.is_Pow and f.base.is_Add and f.exp.is_Integer
            for t in total.args
            for f in sympy.Mul.make_args(t)
        ):
            forms.append(_normalize_signs(factor_formula(total), assumptions))
    for form in dict.fromkeys(forms):
        if form.is_Add:
            yield extract_common_factor(form)
        yield form
        if form.is_Add:
            yield extract_common_factor(form, clears_denominators=True)


def factor_formula(expression: sympy.Expr) -> sympy.Expr:
    """Factor `expression` as a rational function of its symbols, radicals and function values."""
    generators: dict[sympy.Expr, sympy.Expr] = {}

    def mask(node: sympy.Expr) -> sympy.Expr:
        if node.is_Rational or node.is_Symbol:
            return node
        if node.is_Add or node.is_Mul:
            return node.func(*map(mask, node.args))
        if node.is_Pow and node.exp.is_Integer and abs(node.exp) <= _MAX_GENERATOR_DEGREE:
            return mask(node.base) ** node.exp
        base, exponent = node.as_base_exp()
        coefficient, rest = exponent.as_coeff_Mul(rational=True)
        if abs(coefficient.p) > _MAX_GENERATOR_DEGREE or base.is_Rational:
            base, coefficient, rest = node, ONE, ONE
        generator = base if coefficient * rest == 1 else base ** (rest / coefficient.q)
        return generators.setdefault(generator, sympy.Symbol(f"_{len(generators)}")) ** coefficient.p

    factored_expression = sympy.factor(mask(expression))
    return substitute(factored_expression, {symbol: node for node, symbol in generators.items()})


def extract_common_factor(total: sympy.Expr, *, clears_denominators: bool = False) -> sympy.Expr:
    """Write a sum as the greatest common factor of its terms times the remaining sum."""
    coefficients, products = zip(*(term.as_coeff_Mul() for term in total.args), strict=True)
    rows = [dict(factor.as_base_exp() for factor in sympy.Mul.make_args(p)) for p in products]
    common_factor = ONE
    for base in dict.fromkeys(base for row in rows for base in row):
        exponents = [row.get(base, ZERO) for row in rows]
        if len(set(exponents)) == 1:
            common_factor *= base ** exponents[0]
        elif all(e.is_Integer for e in exponents) and base != 1:
            low, high = min(exponents), max(exponents)
            common_factor *= base ** (low if low > 0 or clears_denominators else min(high, 0))
    if common_factor == 1:
        return total
    content = reduce(sympy.gcd, coefficients)
    if content.q > 12 and len({abs(coefficient) for coefficient in coefficients}) > 1:
        content = ONE
    return sympy.Mul(
        content, common_factor, sympy.Add(*(term / content / common_factor for term in total.args))
    )


def _extract_content(total: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Return the greatest common rational factor of the terms of a sum, and the remaining sum."""
    content = reduce(sympy.gcd, (term.as_coeff_Mul()[0] for term in total.args))
    return content, sympy.Add(*(term / content for term in total.args))


def _simplify_product(product: sympy.Expr, assumptions: Assumptions) -> sympy.Expr:
    """Move common factors out of each sum, where they then cancel or shorten the product."""
    for factor in sympy.Mul.make_args(product):
        base, exponent = factor.as_base_exp()
        if base.is_Add and exponent.is_Integer and factor in sympy.Mul.make_args(product):
            other_factors = [
                other_factor for other_factor in sympy.Mul.make_args(product) if other_factor != factor
            ]
            splits = [
                _extract_content(base),
                sympy.Mul.make_args(extract_common_factor(base, clears_denominators=True)),
            ]
            forms = (sympy.Mul(*other_factors, *(part**exponent for part in split)) for split in splits)
            product = min(*forms, product, key=compute_size)
    return _normalize_signs(product, assumptions)


def _normalize_signs(product: sympy.Expr, assumptions: Assumptions) -> sympy.Expr:
    """Make each sum and logarithm in a product typically positive, so that no minus sign cancels another."""
    factors = []
    for factor in sympy.Mul.make_args(product):
        base, exponent = factor.as_base_exp()
        is_signed = exponent.is_Integer and (base.is_Add or isinstance(base, sympy.log))
        if is_signed and assumptions.guess_sign(base) < 0:
            negated_base = -base if base.is_Add else sympy.log(1 / base.args[0])
            factors += [(-ONE) ** exponent, negated_base**exponent]
        else:
            factors.append(factor)
    result = sympy.Mul(*factors)
    for factor in result.args if result.is_Mul and result.args[0].is_negative else ():
        if factor.is_Add and any(term.could_extract_minus_sign() for term in factor.args):
            return sympy.Mul(
                -ONE, -factor, *(other_factor for other_factor in result.args if other_factor != factor)
            )
    return result


def _simplify_power(base: sympy.Expr, exponent: sympy.Expr, assumptions: Assumptions) -> sympy.Expr:
    if exponent.is_Integer or not exponent.is_Rational:
        return _simplify_product(base**exponent, assumptions)
    candidates = [base]
    if base.is_Add and compute_size(base) <= _MAX_FACTORED_SIZE:
        candidates += [extract_common_factor(base), _normalize_signs(factor_formula(base), assumptions)]
    forms = [_extract_root(candidate, exponent, assumptions) for candidate in dict.fromkeys(candidates)]
    if base.is_Add and (split := _extract_content(base))[0].is_Integer and (split[0] ** exponent).is_Integer:
        forms.insert(0, split[0] ** exponent * split[1] ** exponent)
    return min(forms, key=lambda form: compute_size(form.as_coeff_Mul()[1]))


def _extract_root(radicand: sympy.Expr, exponent: sympy.Rational, assumptions: Assumptions) -> sympy.Expr:
    extracted_factor, remaining_radicand = ONE, ONE
    for factor in sympy.Mul.make_args(radicand):
        base, power = factor.as_base_exp()
        is_extracted = (power * exponent).is_Integer or not power.is_Integer or factor == radicand
        if is_extracted and not factor.is_Rational and assumptions.is_positive(base):
            extracted_factor *= base ** (power * exponent)
        else:
            remaining_radicand *= factor
    return extracted_factor * remaining_radicand**exponent


def _extract_powers(exponent: sympy.Expr) -> sympy.Expr:
    """Return exp(exponent), with each term `c*ln(b)` turned into a factor `b^c`."""
    powers, rest = ONE, ZERO
    for term in distribute(exponent, _has_outer_logarithm):
        logarithms = [factor for factor in sympy.Mul.make_args(term) if isinstance(factor, sympy.log)]
        if len(logarithms) == 1:
            powers *= logarithms[0].args[0] ** (term / logarithms[0])
        else:
            rest += term
    return powers * sympy.exp(rest)


def _has_outer_logarithm(total: sympy.Expr) -> bool:
    factors = (factor for term in total.args for factor in sympy.Mul.make_args(term))
    return any(isinstance(f, sympy.log) or (f.is_Add and _has_outer_logarithm(f)) for f in factors)


def combine_logarithms(total: sympy.Expr, assumptions: Assumptions) -> sympy.Expr:
    """Write a sum with one logarithm for each symbolic weight, such as `d*ln(16/eps) + ln(2/delta)`."""
    groups: dict[sympy.Expr, _Powers] = defaultdict(lambda: defaultdict(lambda: ZERO))

    def add(weight: sympy.Expr, base: sympy.Expr) -> None:
        number, rest = weight.as_coeff_Mul()
        groups[rest][base] += number

    terms = distribute(total, _has_outer_logarithm)
    candidates = {term: [f for f in sympy.Mul.make_args(term) if isinstance(f, sympy.log)] for term in terms}
    weights = Counter((term / f).as_coeff_Mul()[1] for term in terms for f in (*candidates[term], ONE))
    for term in terms:
        logarithms = candidates[term]
        is_weight = any(
            len(candidates[other_term]) > len(logarithms)
            and (other_term / term).as_coeff_Mul()[1] in candidates[other_term]
            for other_term in terms
        )
        logarithms = [] if is_weight else logarithms
        if not logarithms:
            add(term, sympy.E)
            continue
        logarithm = max(logarithms, key=lambda f: (weights[(term / f).as_coeff_Mul()[1]], compute_size(f)))
        for base, exponent in _split_product(logarithm.args[0], assumptions):
            for part in sympy.Add.make_args(exponent):
                add(term / logarithm * part, base)
    return sympy.Add(
        *(term for weight, powers in groups.items() for term in _join_logarithms(weight, powers))
    )


def _split_product(argument: sympy.Expr, assumptions: Assumptions) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """Return positive bases and exponents whose product is the positive expression `argument`."""
    if argument.is_Rational and argument > 0:
        primes = sympy.factorrat(argument, limit=1 << 12, use_rho=False, use_pm1=False)
        return [(sympy.Integer(prime), sympy.Integer(count)) for prime, count in primes.items()]
    if argument.is_Mul:
        positive_factors = [factor for factor in argument.args if assumptions.is_positive(factor)]
        rest = sympy.Mul(*(factor for factor in argument.args if factor not in positive_factors))
        pairs = [pair for factor in positive_factors for pair in _split_product(factor, assumptions)]
        return pairs if rest == 1 else [*pairs, (rest, ONE)]
    base, exponent = argument.as_base_exp()
    if exponent != 1 and (exponent == -1 or assumptions.is_positive(base)):
        return [(inner_base, power * exponent) for inner_base, power in _split_product(base, assumptions)]
    return [(argument, ONE)]


def _join_logarithms(weight: sympy.Expr, powers: _Powers) -> list[sympy.Expr]:
    """Return the terms of `weight*ln(product of powers)`, with the coefficient that makes them shortest."""
    constant = powers.pop(sympy.E, ZERO)
    powers = {base: exponent for base, exponent in powers.items() if exponent != 0}
    if not powers:
        return [constant * weight]
    leading_exponents = [abs(e) for base, e in powers.items() if get_variables(base)] or list(
        map(abs, powers.values())
    )
    options = []
    for unit in dict.fromkeys(
        [ONE, min(leading_exponents), max(leading_exponents), abs(reduce(sympy.gcd, powers.values()))]
    ):
        joined_argument, rest = ONE, {}
        for base, exponent in sorted(powers.items(), key=lambda item: sympy.default_sort_key(item[0])):
            if _is_joinable(base, exponent / unit, joined_argument):
                joined_argument *= base ** (exponent / unit)
            else:
                rest[base] = exponent
        if joined_argument != 1 and not (
            rest and joined_argument.is_Rational and any(map(get_variables, rest))
        ):
            factor = sympy.E if constant == unit else ONE
            remainder = _join_logarithms(weight, {**rest, sympy.E: constant if factor == 1 else ZERO})
            options.append([unit * weight * sympy.log(factor * joined_argument), *remainder])
    separate_terms = [
        constant * weight,
        *(exponent * weight * sympy.log(base) for base, exponent in powers.items()),
    ]
    if (
        not options
        and (variable := {base: e for base, e in powers.items() if get_variables(base)}) != powers
        and variable
    ):
        numeric_powers = {base: exponent for base, exponent in powers.items() if base not in variable}
        return [
            *_join_logarithms(weight, variable),
            *_join_logarithms(weight, {**numeric_powers, sympy.E: constant}),
        ]
    return min(
        options or [separate_terms],
        key=lambda terms: sum(compute_size(term) + 1 for term in terms if term != 0),
    )


def _is_joinable(base: sympy.Expr, exponent: sympy.Rational, product: sympy.Expr) -> bool:
    if abs(exponent) == 1 and product == 1:
        return True
    if not base.is_Integer:
        return bool(abs(exponent.p) <= 6 and exponent.q <= 4)
    if exponent.q != 1 or abs(exponent) * int(base).bit_length() > 48:
        return False
    number = product.as_coeff_Mul()[0] * base**exponent
    return bool(max(abs(number.p), number.q) < _MAX_NUMBER_IN_LOGARITHM)


def to_printable(node: sympy.Basic) -> sympy.Basic:
    """Return `node` for display, with square roots joined, and with 1/e and log2."""
    if isinstance(node, sympy.Rel):
        return node.func(*map(to_printable, node.args), evaluate=False)
    return _join_roots(unmask_integers(node))


def _join_roots(node: sympy.Expr) -> sympy.Expr:
    if not node.args or isinstance(node, BIG_OPERATORS):
        return node
    if isinstance(node, sympy.exp) and node.args[0].is_Rational and node.args[0] < 0:
        return sympy.Pow(sympy.exp(-node.args[0]), -1, evaluate=False)
    if isinstance(node, sympy.Max | sympy.Min):
        parts = map(_join_roots, node.args)
        return node.func(
            *(a for part in parts for a in (part.args if part.func == node.func else [part])), evaluate=False
        )
    arguments = list(node.args)
    logarithms = [factor for factor in arguments if node.is_Mul and isinstance(factor, sympy.log)]
    if logarithms and 1 / sympy.log(2) in arguments:
        binary = max(logarithms, key=compute_size)
        other_factors = sympy.Mul(
            *(factor for factor in arguments if factor not in (binary, 1 / sympy.log(2)))
        )
        factors = [
            *sympy.Mul.make_args(_join_roots(other_factors)),
            log2(_join_roots(binary.args[0]), evaluate=False),
        ]
        return sympy.Mul(*(factor for factor in factors if factor != 1), evaluate=False)
    roots = [f for f in arguments if node.is_Mul and f.is_Pow and f.exp in (HALF, -HALF)]
    if len(roots) > 1 and any(root.exp == HALF for root in roots):
        coefficient = node.as_coeff_Mul()[0]
        number = sympy.Mul(*(root.base for root in roots if root.base.is_Integer))
        divisor = sympy.gcd(number, coefficient.q)
        factors = [number / divisor**2, *(r.base ** (2 * r.exp) for r in roots if not r.base.is_Integer)]
        flat = [
            part for factor in factors if factor != 1 for part in sympy.Mul.make_args(_join_roots(factor))
        ]
        radical = sympy.Pow(sympy.Mul(*flat, evaluate=False), HALF, evaluate=False)
        other_factors = [_join_roots(f) for f in arguments if f not in roots and not f.is_Rational]
        leading_factors = [] if coefficient * divisor == 1 else [coefficient * divisor]
        return sympy.Mul(*leading_factors, *other_factors, radical, evaluate=False)
    new_arguments = [_join_roots(argument) for argument in arguments]
    return node if new_arguments == arguments else node.func(*new_arguments, evaluate=False)
