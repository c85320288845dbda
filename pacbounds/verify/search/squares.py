"""Finds Positivstellensatz certificates: f = sum of (facts) * (sum of squares) + sum of q * equation.

A semidefinite program proposes the Gram matrices. They are rounded to rationals and projected onto the exact
identity, which the kernel checks with its rules for sums and products. Every atom counts as a variable.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement
from math import ceil, lcm, sqrt
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat
lazy import clarabel
lazy import numpy as np
lazy from scipy import linalg, sparse

from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.kernel.facts import Fact
from pacbounds.verify.kernel.terms import (
    ONE,
    Atom,
    Monomial,
    RuleError,
    Term,
    add_terms,
    from_atom,
    from_monomial,
    multiply_terms,
    to_term,
)
from pacbounds.verify.search.plans import Plan, Product, plan_sum, split_equation_multiple
from pacbounds.verify.search.samples import find_simplest_rational
from pacbounds.verify.search.term_predicates import list_equations

MAX_GENERATORS, MAX_BASIS, MAX_UNKNOWNS = 8, 21, 900
MAX_FACIAL_REDUCTIONS = 5
_ZERO_EIGENVALUE, _ROUNDING_TOLERANCE = 2e-6, fmpq(1, 400)


class _Block(NamedTuple):
    """The product of `facts`, times a sum of squares of linear combinations of `basis`."""

    facts: tuple[Fact, ...]
    basis: list[Term]

    @property
    def entries(self) -> list[tuple[int, int]]:
        """The upper triangle of the Gram matrix, in the solver's order."""
        return [(i, j) for j in range(len(self.basis)) for i in range(j + 1)]


def _get_degree(monomial: Monomial) -> Fraction:
    def get_atom_degree(base: Atom) -> Fraction:
        return _get_max_degree(base.args[0]) if base.kind == "abs" else Fraction(1)

    return sum((get_atom_degree(a) * abs(Fraction(e)) for a, e in monomial), Fraction(0))


def _get_max_degree(term: Term) -> Fraction:
    return max(map(_get_degree, term.parts), default=Fraction(0))


def _list_generators(terms: Sequence[Term]) -> list[Term]:
    denominators: dict[tuple[Atom, int], int] = {}
    for base, exponent in (factor for term in terms for monomial, _ in term.items for factor in monomial):
        key = base, 1 if exponent > 0 else -1
        denominators[key] = lcm(denominators.get(key, 1), exponent.denominator)
    return [from_atom(base, Fraction(side, unit)) for (base, side), unit in denominators.items()]


def _list_monomials(generators: Sequence[Term], degree: Fraction, is_homogeneous: bool) -> list[Term]:
    """The constant is last, so that the last square is constant and can show a strict inequality."""
    monomials: dict[Monomial, None] = {(): None} if degree >= 0 else {}
    for _ in range(2 * ceil(degree) + 1):
        products = [from_monomial(m) * generator for m in monomials for generator in generators]
        monomials |= {m: None for term in products for m in term.parts if _get_degree(m) <= degree}
        if len(monomials) > 10 * MAX_BASIS:
            raise RuleError("the basis is too large")
    return [from_monomial(m) for m in reversed(monomials) if not is_homogeneous or _get_degree(m) == degree]


def _build_program(goal: Goal, extra_degree: int) -> tuple[list[_Block], list[tuple[Term, Term]]]:
    """Return the blocks, and the pairs of an equation and a monomial that may multiply it."""
    domain, f = goal.domain, goal.fact.term
    equations = list_equations(domain)
    facts = [
        fact for fact in domain.facts if fact.is_inequality and not {fact.term, -fact.term} & {*equations}
    ]
    generators = _list_generators([f, *equations, *(fact.term for fact in facts if not fact.is_range)])
    atoms = {a for generator in generators for a in generator.atoms}
    facts = [fact for fact in facts if atoms.issuperset(fact.term.outer_atoms)]
    generators = _list_generators([f, *equations, *(fact.term for fact in facts)])
    if len(generators) > MAX_GENERATORS:
        raise RuleError("the goal has too many atoms")
    for generator in (g for g in generators if any(a.kind != "var" for a in g.outer_atoms)):
        if side := domain.get_sign(generator, ">="):
            facts.append(Fact(generator * side, ">" if domain.get_sign(generator) else ">="))
    terms = [f, *equations, *(fact.term for fact in facts)]
    is_homogeneous = all(len(set(map(_get_degree, term.parts))) == 1 for term in terms)
    degree = max(map(_get_max_degree, [f] if is_homogeneous else terms)) + extra_degree
    blocks = []
    for subset in (s for size in range(4 if len(facts) < 7 else 3) for s in combinations(facts, size)):
        half_degree = (degree - sum(_get_max_degree(fact.term) for fact in subset)) / 2
        if basis := _list_monomials(generators, half_degree, is_homogeneous):
            blocks.append(_Block(subset, basis))
    multiples = [
        (equation, monomial)
        for equation in equations
        for monomial in _list_monomials(generators, degree - _get_max_degree(equation), is_homogeneous)
    ]
    unknown_count = len(multiples) + sum(len(block.entries) for block in blocks)
    if not blocks or unknown_count > MAX_UNKNOWNS or any(len(block.basis) > MAX_BASIS for block in blocks):
        raise RuleError("the semidefinite program is too large")
    return blocks, multiples


def _build_system(
    f: Term, blocks: Sequence[_Block], multiples: Sequence[tuple[Term, Term]]
) -> tuple[Any, Any]:
    """Return (A, b) such that A x = b if the unknowns x give an identity."""
    columns = []
    for block in blocks:
        weight = multiply_terms(fact.term for fact in block.facts)
        columns += [block.basis[i] * block.basis[j] * weight * (1 + (i != j)) for i, j in block.entries]
    columns += [equation * monomial for equation, monomial in multiples]
    rows = {
        m: index for index, m in enumerate(dict.fromkeys(m for term in (f, *columns) for m in term.parts))
    }
    matrix = fmpq_mat(len(rows), len(columns))
    for index, column in enumerate(columns):
        for monomial, coefficient in column.parts.items():
            matrix[rows[monomial], index] = coefficient
    return matrix, fmpq_mat([[f.parts.get(monomial, 0)] for monomial in rows])


def _solve_semidefinite_program(matrix: Any, target: Any, blocks: Sequence[_Block]) -> np.ndarray:
    """Return a solution of maximum rank, as an interior-point method gives without an objective."""
    equalities, right_side = (
        np.array([float(x) if x else 0.0 for x in m.entries()]).reshape(m.nrows(), -1)
        for m in (matrix, target)
    )
    scales = [1 if i == j else sqrt(2) for block in blocks for i, j in block.entries]
    size, norms = matrix.ncols(), np.abs(equalities).max(axis=1, initial=1e-9)[:, None]
    magnitude = np.abs(right_side / norms).max()
    constraints = sparse.vstack(
        [equalities / norms, -sparse.diags(scales, shape=(len(scales), size), dtype=float)]
    )
    cones = [clarabel.ZeroConeT(len(norms)), *(clarabel.PSDTriangleConeT(len(b.basis)) for b in blocks)]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, 60, 1
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-11
    bounds = np.concatenate([(right_side / norms).ravel() / magnitude, np.zeros(len(scales))])
    solution = clarabel.DefaultSolver(
        sparse.csc_matrix((size, size)),
        np.zeros(size),
        sparse.csc_matrix(constraints),
        bounds,
        cones,
        settings,
    ).solve()
    values: np.ndarray = np.array(solution.x) * magnitude
    if "Infeasible" in str(solution.status) or not solution.r_prim < 1e-6:
        raise RuleError("the semidefinite program is infeasible")
    return values


def _to_rational(value: float) -> Any:
    return fmpq(*float(value).as_integer_ratio())


def _restrict_to_range(block: _Block, gram: np.ndarray, threshold: float) -> _Block:
    """Facial reduction: replace the basis by a rational basis of the range of a singular Gram matrix."""
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    span = eigenvectors[:, eigenvalues > threshold].T
    if len(span) in (0, len(gram)):
        return block if len(span) else block._replace(basis=[])
    pivots = linalg.qr(span, pivoting=True)[2][: len(span)]
    return block._replace(
        basis=[
            add_terms(
                term * find_simplest_rational(c - _ROUNDING_TOLERANCE, c + _ROUNDING_TOLERANCE)
                for term, c in zip(block.basis, map(_to_rational, row), strict=True)
            )
            for row in np.linalg.solve(span[:, pivots], span)
        ]
    )


def _iter_grams(blocks: Sequence[_Block], values: Sequence[Any]) -> Iterator[list[list[Any]]]:
    entries = iter(values)
    for block in blocks:
        upper = {position: next(entries) for position in block.entries}
        indices = range(len(block.basis))
        yield [[upper[min(i, j), max(i, j)] for j in indices] for i in indices]


def _project_gram_matrix(matrix: Any, target: Any, values: np.ndarray, unit: Any) -> list[Any]:
    """Round `values` to multiples of `unit`, and return the nearest exact solution."""
    rounded_values = fmpq_mat([[(_to_rational(value) / unit).round() * unit] for value in values])
    residual, normal_matrix = target - matrix * rounded_values, matrix * matrix.transpose()
    echelon_form, rank = fmpq_mat(
        [[*row, r] for row, r in zip(normal_matrix.tolist(), residual.entries(), strict=True)]
    ).rref()
    multipliers = fmpq_mat(matrix.nrows(), 1)
    for *row, value in echelon_form.tolist()[:rank]:
        if not any(row):
            raise RuleError("the identity has no exact solution")
        multipliers[next(index for index, entry in enumerate(row) if entry), 0] = value
    return list((rounded_values + matrix.transpose() * multipliers).entries())


def _decompose_gram_matrix(block: _Block, gram: list[list[Any]]) -> list[Product] | None:
    """Return the squares of the LDL decomposition, or None if `gram` is not positive semidefinite."""
    products = []
    for index, row in enumerate(gram):
        if row[index] < 0 or (not row[index] and any(row[index:])):
            return None
        if row[index]:
            root = add_terms(
                term * (c / row[index]) for term, c in list(zip(block.basis, row, strict=True))[index:]
            )
            factors = [(to_term(row[index]), 1), *((fact.term, 1) for fact in block.facts)]
            is_strict = root.rational is not None and all(fact.strict for fact in block.facts)
            products.append(Product(factors if root == ONE else [*factors, (root, 2)], is_strict))
            for i, j in combinations_with_replacement(range(index + 1, len(gram)), 2):
                gram[i][j] -= row[i] * row[j] / row[index]
    return products


def plan_sum_of_squares(goal: Goal, extra_degree: int = 0) -> Plan:
    """Return a plan from a certificate of the lowest degree plus `extra_degree`, or raise `RuleError`."""
    f = goal.fact.term
    if not f or any(
        c.height_bits() > 200
        for term in (f, *(g.term for g in goal.domain.facts))
        for c in term.parts.values()
    ):
        raise RuleError("a coefficient is out of the solver's range")
    blocks, multiples = _build_program(goal, extra_degree)
    for _ in range(MAX_FACIAL_REDUCTIONS):
        matrix, target = _build_system(f, blocks, multiples)
        values = _solve_semidefinite_program(matrix, target, blocks)
        grams = [np.array(gram) for gram in _iter_grams(blocks, list(values))]
        threshold = _ZERO_EIGENVALUE * max(np.abs(values).max(), 1e-100)
        reduced_blocks = [
            _restrict_to_range(block, gram, threshold) for block, gram in zip(blocks, grams, strict=True)
        ]
        if reduced_blocks == blocks:
            break
        blocks = [block for block in reduced_blocks if block.basis]
        if not blocks:
            raise RuleError("the certificate has no square")
    else:
        raise RuleError("the facial reduction does not terminate")
    margin = min(np.linalg.eigvalsh(gram)[0] for gram in grams)
    for shift in (1, 4, 8):
        exact_solution = _project_gram_matrix(
            matrix, target, values, fmpq(2) ** (int(np.floor(np.log2(margin))) - shift)
        )
        squares = [
            _decompose_gram_matrix(block, gram)
            for block, gram in zip(blocks, _iter_grams(blocks, exact_solution), strict=True)
        ]
        if None not in squares:
            products = [product for part in squares for product in part or []]
            weights = list(
                zip(multiples, exact_solution[len(exact_solution) - len(multiples) :], strict=True)
            )
            for equation in dict.fromkeys(equation for equation, _ in multiples):
                multiplier = add_terms(
                    m * c for (other_equation, m), c in weights if other_equation == equation
                )
                products += split_equation_multiple(equation, multiplier)
            return plan_sum(products, goal.fact.strict)
    raise RuleError("the rounded Gram matrices are not positive semidefinite")
