"""Terms in normal form: sums of rational multiples of products of atoms.

Every operation preserves the value wherever its input is defined, and may be defined at more points.
Logarithms and roots are of absolute values, ln|u| and |u|^r, so that both split over a product whatever its
signs. That a user's logarithm has a positive argument is a separate goal, read from the unevaluated formula.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

from flint import fmpq

type Exponent = int | Fraction
type Monomial = tuple[tuple[Atom, Exponent], ...]
MAX_PRODUCTS = 200_000
MAX_BITS = 400_000


class RuleError(Exception):
    """The precondition of an operation or a rule fails."""


class SingularityError(RuleError):
    """A division by zero, or the logarithm of zero."""


class Atom:
    """A factor that arithmetic cannot decompose. Atoms are interned, so equal atoms are one object.

    `kind` is "var", "sum" (with the arguments body, first and last, and the index `name`), or a key of
    `FUNCTIONS`. An exp has any rational power, an abs a power between 0 and 2, and the others integer powers.
    """

    def __init__(self, kind: str, args: tuple[Term, ...], name: str) -> None:
        self.kind, self.args, self.name = kind, args, name
        self.key: str = f"{kind}:{name}({','.join(a.key for a in args)})" if args else f":{name or kind}"
        argument_variables = frozenset[str]().union(*(a.variables for a in args))
        self.variables: frozenset[str] = frozenset([name]) if kind == "var" else argument_variables - {name}
        self.atoms: frozenset[Atom] = frozenset([self]).union(*(a.atoms for a in args))


_ATOMS: WeakValueDictionary[tuple[str, tuple[Term, ...], str], Atom] = WeakValueDictionary()


def make_atom(kind: str, *args: Term, name: str = "") -> Atom:
    return _ATOMS.get((kind, args, name)) or _ATOMS.setdefault((kind, args, name), Atom(kind, args, name))


def get_monomial_key(monomial: Monomial) -> list[tuple[str, Exponent]]:
    return [(a.key, e) for a, e in monomial]


class Term:
    """An immutable map from monomials to their non-zero coefficients."""

    def __init__(self, parts: dict[Monomial, Any]) -> None:
        self.parts = parts

    @cached_property
    def items(self) -> list[tuple[Monomial, Any]]:
        """The parts in a canonical order, with the constant first."""
        return sorted(self.parts.items(), key=lambda part: get_monomial_key(part[0]))

    @cached_property
    def key(self) -> str:
        return "+".join(f"{c}" + "".join(f"*{a.key}^{e}" for a, e in m) for m, c in self.items)

    @cached_property
    def outer_atoms(self) -> list[Atom]:
        """The atoms that are not inside another."""
        return sorted({a for monomial in self.parts for a, _ in monomial}, key=lambda a: a.key)

    @cached_property
    def atoms(self) -> frozenset[Atom]:
        return frozenset[Atom]().union(*(a.atoms for a in self.outer_atoms))

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset[str]().union(*(a.variables for a in self.outer_atoms))

    @property
    def rational(self) -> Any:
        """The value if the term is a rational number, else None."""
        if len(self.parts) > 1:
            return None
        return self.parts.get(()) if self.parts else fmpq(0)

    @property
    def offset(self) -> Any:
        return self.parts.get((), fmpq(0))

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.parts == other.parts

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __iter__(self) -> Iterator[Term]:
        return (Term({monomial: coefficient}) for monomial, coefficient in self.items)

    def __add__(self, other: Term | int) -> Term:
        return add_terms([self, other if isinstance(other, Term) else to_term(other)])

    def __neg__(self) -> Term:
        return self * -1

    def __sub__(self, other: Term | int) -> Term:
        return self + -other

    def __mul__(self, other: Any) -> Term:
        if not isinstance(other, Term):
            scale = to_fmpq(other)
            return Term({m: c * scale for m, c in self.parts.items()} if scale else {})
        if len(self.parts) * len(other.parts) > MAX_PRODUCTS:
            raise RuleError("a product has too many terms")
        parts: dict[Monomial, Any] = {}
        for left, c in self.parts.items():
            for right, d in other.parts.items():
                for monomial, e in _multiply_monomials(left, right):
                    parts[monomial] = parts.get(monomial, 0) + c * d * e
        return Term({m: c for m, c in parts.items() if c})

    def __pow__(self, exponent: int) -> Term:
        """Raise the term to a non-negative integer power."""
        if exponent < 2:
            return (ONE, self)[exponent]
        if max((c.height_bits() - 1 for c in self.parts.values()), default=0) * exponent > MAX_BITS:
            raise RuleError("a number has too many digits")
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def split_linear(self, unknown: Atom) -> tuple[Term, Term] | None:
        """Return (a, b) with self = a * unknown + b and `unknown` in neither, or None."""
        linear_parts = ((m, c) for m, c in self.parts.items() if (unknown, 1) in m)
        slope = Term({tuple(f for f in m if f[0] is not unknown): c for m, c in linear_parts})
        rest = Term({m: c for m, c in self.parts.items() if (unknown, 1) not in m})
        return (slope, rest) if slope and unknown not in slope.atoms | rest.atoms else None


def to_fmpq(value: Any) -> Any:
    return fmpq(value.numerator, value.denominator) if isinstance(value, Fraction) else fmpq(value)


def to_exponent(value: Any) -> Exponent:
    numerator, denominator = int(value.numerator), int(value.denominator)
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def to_term(value: Any) -> Term:
    return Term({(): to_fmpq(value)} if value else {})


def from_atom(base: Atom, exponent: Exponent = 1) -> Term:
    """Return an atom raised to `exponent`, which is fractional only for exp and abs."""
    if not exponent:
        return ONE
    if base.kind == "inv" and exponent < 0:
        return base.args[0] ** int(-exponent)
    if base.kind == "abs":
        argument = base.args[0]
        period = 1 if argument.rational is not None else 2
        integer_part = int(exponent // period) * period
        if integer_part:
            return _raise_irreducible_base(argument, integer_part) * from_atom(base, exponent - integer_part)
    return Term({((base, to_exponent(exponent)),): fmpq(1)})


def _raise_irreducible_base(base: Term, exponent: int) -> Term:
    """Raise a prime, an atom or an irreducible sum to an integer power."""
    if exponent > 0:
        return base**exponent
    if base.rational is not None:
        return to_term(1 / base.rational) ** -exponent
    if len(base.parts) > 1:
        return from_atom(make_atom("inv", base), -exponent)
    return from_atom(base.outer_atoms[0], exponent)


@lru_cache(maxsize=1 << 16)
def _multiply_monomials(left: Monomial, right: Monomial) -> tuple[tuple[Monomial, Any], ...]:
    powers = dict(left)
    for base, exponent in right:
        powers[base] = to_exponent(powers.get(base, 0) + exponent)
    factors = sorted(((a, e) for a, e in powers.items() if e), key=lambda factor: factor[0].key)
    reducible_factors = [
        (a, e) for a, e in factors if a.kind == "abs" and e >= (2 if a.args[0].rational is None else 1)
    ]
    result = Term({tuple(factor for factor in factors if factor not in reducible_factors): fmpq(1)})
    for base, exponent in reducible_factors:
        result *= from_atom(base, exponent)
    return tuple(result.parts.items())


def make_variable(name: str) -> Term:
    return from_atom(make_atom("var", name=name))


def add_terms(terms: Iterable[Term]) -> Term:
    parts: dict[Monomial, Any] = {}
    for term in terms:
        for monomial, coefficient in term.parts.items():
            parts[monomial] = parts[monomial] + coefficient if monomial in parts else coefficient
    return Term({m: c for m, c in parts.items() if c})


def multiply_terms(terms: Iterable[Term]) -> Term:
    result = ONE
    for term in terms:
        result = term if result is ONE else result * term
    return result


def group_terms(term: Term, predicate: Callable[[Atom], object]) -> dict[Monomial, Term]:
    """Write `term` as a sum of coefficient * monomial, with monomials in the selected atoms."""
    groups: dict[Monomial, dict[Monomial, Any]] = {}
    selected_atoms = {a for a in term.outer_atoms if predicate(a)}
    for monomial, coefficient in term.items:
        rest = tuple(f for f in monomial if f[0] not in selected_atoms)
        groups.setdefault(tuple(f for f in monomial if f[0] in selected_atoms), {})[rest] = coefficient
    return {monomial: Term(parts) for monomial, parts in groups.items()}


def from_monomial(monomial: Monomial) -> Term:
    return Term({monomial: fmpq(1)})


ZERO, ONE = to_term(0), to_term(1)
PI = from_atom(make_atom("pi"))
