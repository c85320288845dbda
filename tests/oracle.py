"""Formulas evaluated by mpmath from their definitions, with none of the package's arithmetic."""

from fractions import Fraction

import flint
import mpmath
import sympy

DIGITS = 80


def to_mpf(number):
    if isinstance(number, Fraction):
        return mpmath.mpf(number.numerator) / number.denominator
    return mpmath.mpf(number)


def count_subsets(d, m):
    return mpmath.fsum(mpmath.binomial(m, i) for i in range(int(min(d, m)) + 1))


def compute_binomial_tail(k, m, p):
    k, m = int(k), int(m)
    term = total = (1 - p) ** m
    for i in range(min(k, m)):
        term *= p / (1 - p) * (m - i) / (i + 1)
        total += term
    return total


def compute_hypergeometric_tail(k, m, marked, n):
    counts = (mpmath.binomial(marked, i) * mpmath.binomial(n - marked, m - i) for i in range(int(k) + 1))
    return mpmath.fsum(counts) / mpmath.binomial(n, m)


def compute_level_sum(weights, n, z):
    """Raise the transfer matrix, whose entries are polynomials in the number of changes, to a power."""

    def multiply(left, right):
        return [
            [(a * c + b * d).truncate(int(weights)) for c, d in zip(*right, strict=True)] for a, b in left
        ]

    with flint.ctx.workprec(400):
        weight, exponent = flint.arb(mpmath.nstr(z, DIGITS)), int(n) - 1
        matrix = [list(map(flint.arb_poly, row)) for row in [([1], [0, weight]), ([0, 1], [weight])]]
        state = [[flint.arb_poly([1]), flint.arb_poly([weight])]]
        while exponent:
            state = multiply(state, matrix) if exponent % 2 else state
            matrix, exponent = multiply(matrix, matrix), exponent // 2
        return mpmath.mpf(sum(state[0])(flint.arb(1)).mid().str(DIGITS, radius=False))


def compute_binomial_gap(m, eps):
    """Try both sides of every parameter at which a count enters or leaves the range."""
    m, step = int(m), mpmath.mpf(10) ** -40
    jumps = (mpmath.mpf(j) / m + side * eps for j in range(m + 1) for side in (-1, 1))
    return max(
        mpmath.fsum(
            mpmath.binomial(m, k) * p**k * (1 - p) ** (m - k)
            for k in range(m + 1)
            if abs(k - m * p) > m * eps
        )
        for p in (jump + offset for jump in jumps for offset in (-step, step))
        if 0 < p < 1
    )


def compute_kl(p, q):
    return sum(a * mpmath.log(a / b) for a, b in ((p, q), (1 - p, 1 - q)) if a)


def evaluate(formula, point):
    """`point["d"]` gives the growth function, by Sauer's sum."""
    functions = {
        "Phi": count_subsets,
        "Bin": compute_binomial_tail,
        "Hyp": compute_hypergeometric_tail,
        "LevelSum": compute_level_sum,
        "BinomialGap": compute_binomial_gap,
        "kl": compute_kl,
        "tau": lambda m: count_subsets(point["d"], m),
        "log2": lambda x: mpmath.log(x, 2),
        "floor": lambda x: mpmath.floor(x + mpmath.mpf(10) ** -60),
        "Max": max,
        "Min": min,
        "Pow": mpmath.power,
        "Add": lambda *terms: mpmath.fsum(terms),
        "Mul": lambda *factors: mpmath.fprod(factors),
        "MinOfBounds": lambda *bounds: min(bounds),
        "Abs": abs,
        "LambertW": lambda x, branch=0: mpmath.lambertw(x, int(branch)),
        "ceiling": lambda x: mpmath.ceil(x - mpmath.mpf(10) ** -60),
        "Pi": lambda: +mpmath.pi,
        "Exp1": lambda: +mpmath.e,
    }

    def evaluate_node(node):
        if node.is_Symbol:
            return to_mpf(point[node.name])
        if node.is_Rational:
            return mpmath.mpf(node.p) / node.q
        if isinstance(node, sympy.Sum):
            *inner_limits, (index, lower_limit, upper_limit) = node.limits
            term = sympy.Sum(node.function, *inner_limits) if inner_limits else node.function
            indices = range(int(evaluate_node(lower_limit)), int(evaluate_node(upper_limit)) + 1)
            return mpmath.fsum(evaluate(term, {**point, index.name: i}) for i in indices)
        if isinstance(node, sympy.Integral):
            ((variable, *limits),) = node.limits
            with mpmath.workdps(20):
                return mpmath.quad(
                    lambda x: evaluate(node.function, {**point, variable.name: x}),
                    [*map(evaluate_node, limits)],
                )
        name = node.func.__name__
        return (functions.get(name) or getattr(mpmath, name))(*map(evaluate_node, node.args))

    with mpmath.workdps(DIGITS):
        return evaluate_node(sympy.sympify(formula))
