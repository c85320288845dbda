"""Finite limits at an open or infinite endpoint, by Taylor's theorem and known growth rates.

The endpoint is mapped to t = 0+. Each monomial is then t^p (ln t)^q exp(S) R(t), where R is smooth at 0. t^p
(ln t)^q tends to 0 if p > 0, or if p = 0 and q < 0; and a decaying exp(S) dominates all such factors.
"""

from collections import defaultdict
from math import factorial, floor, lcm

from flint import fmpq

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain, Goal
from pacbounds.verify.kernel.facts import Fact
from pacbounds.verify.kernel.functions import FUNCTIONS
from pacbounds.verify.kernel.rewriting import differentiate, get_free_atoms, replace_atoms, substitute
from pacbounds.verify.kernel.terms import (
    ZERO,
    Atom,
    Exponent,
    Monomial,
    RuleError,
    Term,
    add_terms,
    from_monomial,
    group_terms,
    make_atom,
    make_variable,
    to_term,
)

MAX_ORDER = 8
type Order = tuple[Exponent, Exponent]


def compute_limit(
    term: Term, name: str, endpoint: Term | None, side: int, other_domain: Domain
) -> tuple[Term, list[Goal]]:
    """Return the limit and its side goals. `other_domain` is the domain of the other variables.

    The variable tends to `endpoint` from above (side 1) or below; or to -side * infinity if `endpoint` is
    None.
    """
    t = make_variable(name)
    neighbourhood = other_domain.assume(Fact(t, ">"))
    term = neighbourhood.simplify(
        substitute(
            term, {name: algebra.raise_to_power(t, -1) * -side if endpoint is None else endpoint + t * side}
        )
    )
    expansion = _Expansion(name, other_domain)
    term = expansion.rewrite_infinite_arguments(term)
    # Substitute a power of t, so that roots of t inside other functions become integer powers.
    inner_monomials = [m for a in term.atoms if a.kind != "exp" for arg in a.args for m in arg.parts]
    root_order = lcm(*(e.denominator for m in inner_monomials for a, e in m if a is make_atom("abs", t)))
    term = neighbourhood.simplify(substitute(term, {name: t**root_order}))
    orders = expansion.expand(term)
    if set(orders) - {(0, 0)}:
        raise RuleError("the limit is not provably finite")
    return orders.get((0, 0), ZERO), expansion.goals


def _get_growth_key(order: Order) -> Order:
    """Return a sort key that puts the dominant order at t = 0+ first."""
    return order[0], -order[1]


class _Expansion:
    def __init__(self, name: str, other_domain: Domain) -> None:
        self.name, self.domain = name, other_domain
        t = make_variable(name)
        self.powers, self.logarithm = (make_atom("var", name=name), make_atom("abs", t)), make_atom("log", t)
        self.goals: list[Goal] = []

    def _is_singular(self, base: Atom) -> bool:
        if base in (*self.powers, self.logarithm):
            return True
        return any(
            self._is_singular(a) and (a is not self.powers[0] or e < 0)
            for arg in base.args
            for m in arg.parts
            for a, e in m
        )

    def rewrite_infinite_arguments(self, term: Term) -> Term:
        """Apply the `at_infinity` identity of each function whose argument tends to an infinity."""
        for base in sorted(get_free_atoms(term), key=lambda a: (-len(a.key), a.key)):
            if base.kind in FUNCTIONS and (identity := FUNCTIONS[base.kind].at_infinity):
                orders = self.expand(base.args[0])
                p, q = min(orders, key=_get_growth_key, default=(0, 0))
                if (p < 0 or (p == 0 and q > 0)) and (side := self.domain.get_sign(orders[p, q])):
                    # ln t is negative, so an odd power of it reverses the sign.
                    term = replace_atoms(term, {base: identity(base.args[0], -side if q % 2 else side)})
        return term

    def expand(self, term: Term) -> dict[Order, Term]:
        """Return the non-zero c with term = sum of c t^p (ln t)^q + o(1), keyed by (p, q)."""
        coefficients: dict[Order, Term] = defaultdict(lambda: ZERO)
        for monomial, cofactor in group_terms(term, self._is_singular).items():
            p = sum(e for a, e in monomial if a in self.powers)
            q = sum(e for a, e in monomial if a is self.logarithm)
            rest = tuple((a, e) for a, e in monomial if a not in (*self.powers, self.logarithm))
            self._require_smooth(cofactor)
            if rest:
                self._require_decay(rest, p, q)
            elif p < -MAX_ORDER:
                raise RuleError("the order of the pole is too high")
            else:
                for degree in range(floor(-p) + 1):
                    coefficients[p + degree, q] += self._evaluate_at_zero(cofactor) * fmpq(
                        1, factorial(degree)
                    )
                    cofactor = differentiate(cofactor, self.name)
        simplified_coefficients = {
            (p, q): self.domain.simplify(c) for (p, q), c in coefficients.items() if p < 0 or q >= 0
        }
        return {order: c for order, c in simplified_coefficients.items() if c}

    def _evaluate_at_zero(self, term: Term) -> Term:
        return substitute(term, {self.name: ZERO})

    def _require_smooth(self, term: Term) -> None:
        for fact in get_smoothness_facts(term, self.name):
            value = self._evaluate_at_zero(fact.term)
            if not value:
                raise RuleError("a subexpression is singular at the endpoint")
            goal = self.domain.make_goal(value, "!=")
            self.goals += [] if goal.is_evident else [goal]

    def _require_decay(self, rest: Monomial, p: Exponent, q: Exponent) -> None:
        """Add the goals under which t^p (ln t)^q * `rest` tends to 0."""
        exponents = add_terms(a.args[0] * e for a, e in rest if a.kind == "exp")
        for base, exponent in rest:
            if base.kind == "exp" or (base.kind in {"sin", "cos"} and exponent > 0):
                continue
            series = self.expand(base.args[0]) if base.kind in {"log", "abs", "inv", "erfc"} else {}
            dominant_order = min(series, key=_get_growth_key, default=None)
            if dominant_order is None or (base.kind in {"log", "erfc"} and exponent < 0):
                raise RuleError("the growth rate of a subexpression is not supported")
            if base.kind == "erfc":
                # For u > 0, erfc(u) < exp(-u^2)/u. An odd power of ln t is negative.
                self.goals.append(
                    self.domain.make_goal(series[dominant_order] * (-1 if dominant_order[1] % 2 else 1), ">")
                )
                exponents -= base.args[0] ** 2 * exponent
            # The argument is asymptotic to c t^p (ln t)^q, and the logarithm of that is O(ln t).
            self.goals.append(self.domain.make_goal(series[dominant_order], "!="))
            scale = -exponent if base.kind in {"inv", "erfc"} else exponent
            order = (0, 1) if base.kind == "log" else dominant_order
            p, q = p + order[0] * scale, q + order[1] * scale
        growth = self.expand(exponents)
        top_key = min(growth, key=_get_growth_key, default=(0, 0))
        if top_key[0] < 0 or top_key[1] > 1:
            self.goals.append(self.domain.make_goal(growth[top_key] * (1 if top_key[1] % 2 else -1), ">"))
        elif top_key == (0, 1):
            self.goals.append(self.domain.make_goal(growth[top_key] + to_term(p), ">"))
        elif not (p > 0 or (p == 0 and q < 0)):
            raise RuleError("the limit is not of a supported form")


def get_smoothness_facts(term: Term, name: str) -> list[Fact]:
    """Return the facts under which `term`, if defined at one value of `name`, is smooth in that variable."""
    atoms = sorted((a for a in term.atoms if name in a.variables), key=lambda a: (len(a.key), a.key))
    differentiate(term, name)  # This raises unless every dependent atom has a derivative.
    monomials = [m for part in (term, *(arg for a in atoms for arg in a.args)) for m in part.parts]
    divisors = {a for m in monomials for a, e in m if e < 0 and a.kind != "exp"}
    facts = []
    for base in atoms:
        if base.kind not in {"var", "sum"}:
            facts += [Fact(factor, "!=") for factor in FUNCTIONS[base.kind].singularities(*base.args)]
        facts += [Fact(from_monomial(((base, 1),)), "!=")] if base in divisors else []
    if any(fact.term.variables - term.variables for fact in facts):
        raise RuleError("a singularity depends on the index of a sum")
    return list(dict.fromkeys(facts))
