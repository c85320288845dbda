"""One step of a derivation: a goal, the premises that imply it, and the lemmas that show this."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import sympy

from pacbounds.rendering.document import Prose
from pacbounds.symbolic import lemmas
from pacbounds.symbolic.context import Context
from pacbounds.symbolic.expressions import ONE, list_summed_radicals
from pacbounds.symbolic.inequality import Inequality, require_positive
from pacbounds.symbolic.lemmas import LibraryLemma


@dataclass(frozen=True, eq=False)
class Application:
    """A lemma at values of its variables."""

    lemma: LibraryLemma
    values: Mapping[str, sympy.Expr]
    is_strict: bool = False


@dataclass(frozen=True, eq=False)
class Step:
    """`goal` follows from `premises`, `side_conditions` and `hypotheses` by `applications`.

    The hypotheses are established by the enclosing case distinction.
    """

    goal: Inequality
    premises: tuple[Inequality, ...]
    side_conditions: tuple[Inequality, ...]
    hypotheses: tuple[Inequality, ...]
    applications: tuple[Application, ...]
    reason: Prose
    is_equivalence: bool

    def list_inequalities(self) -> list[Inequality]:
        """Return the goal and everything that it follows from."""
        return [self.goal, *self.hypotheses, *self.side_conditions, *self.premises]


type Rule = Callable[[Context, Inequality], Iterator[Step]]

type Replacer = Callable[[StepBuilder, sympy.Expr, bool], Inequality | None]
"""Given a subexpression and whether an upper bound is needed, derives such a bound or returns None."""


class StepBuilder:
    """Applies lemmas toward `goal`. Every premise that no earlier application derives is recorded."""

    def __init__(self, context: Context, goal: Inequality, conditions: Iterable[Inequality] = ()) -> None:
        self.context, self.goal = context, goal
        self.premises: list[Inequality] = []
        self.side_conditions = list(conditions)
        self.hypotheses: list[Inequality] = []
        self.applications: list[Application] = []
        self._derived: set[Inequality] = set()

    def use(self, lemma: LibraryLemma, /, **values: sympy.Expr) -> Inequality:
        """Apply `lemma` at `values`, and return its claim there."""
        is_strict = self.goal.is_strict and lemmas.is_main_premise(lemma.claim)
        for text in lemma.premises:
            premise = lemma.instantiate(text, values, is_strict)
            if premise not in self._derived and (premise.is_strict or premise.lesser != premise.greater):
                (self.premises if lemmas.is_main_premise(text) else self.side_conditions).append(premise)
        self.applications.append(Application(lemma, values, is_strict))
        claim = lemma.instantiate(lemma.claim, values, is_strict)
        self._derived.add(claim)
        return claim

    def add_application(
        self, lemma: LibraryLemma, values: Mapping[str, sympy.Expr], premises: Iterable[Inequality]
    ) -> None:
        """Apply a lemma that was built for this goal, whose premises at `values` the caller supplies."""
        self.premises += premises
        self.applications.append(Application(lemma, values))

    def require(self, condition: Inequality) -> Inequality:
        """Record a side condition, and return it."""
        self.side_conditions.append(condition)
        return condition

    def assume(self, hypothesis: Inequality) -> Inequality:
        """Record a hypothesis, and return it."""
        self.hypotheses.append(hypothesis)
        self._derived.add(hypothesis)
        return hypothesis

    def scale(self, inequality: Inequality, factor: sympy.Expr = ONE) -> None:
        """Conclude the goal, whose margin is the positive `factor` times the margin of `inequality`."""
        if inequality != self.goal:
            # Multiplied out, the radicals of a sum would combine and no longer cancel against a divisor.
            lemma = lemmas.SCALE_BY_DIVISION if list_summed_radicals(factor) else lemmas.SCALE
            self.use(lemma, f=self.goal.margin, k=factor, a=inequality.lesser, b=inequality.greater)

    def relax(self, replace: Replacer) -> bool:
        """Conclude the goal from one whose subexpressions `replace` bounds. Return whether any changed."""
        left = self.bound(self.goal.lesser, True, replace)
        right = self.bound(self.goal.greater, False, replace)
        if not (left or right):
            return False
        left = left or Inequality(self.goal.lesser, self.goal.lesser)
        right = right or Inequality(self.goal.greater, self.goal.greater)
        self.use(lemmas.CHAIN, a=left.lesser, b=left.greater, c=right.lesser, d=right.greater)
        return True

    def build(self, reason: Prose, *, is_equivalence: bool = False) -> Step:
        """Return the finished step."""
        lists = (self.premises, self.side_conditions, self.hypotheses)
        premises, conditions, hypotheses = (tuple(dict.fromkeys(items)) for items in lists)
        return Step(
            self.goal, premises, conditions, hypotheses, tuple(self.applications), reason, is_equivalence
        )

    def bound(self, node: sympy.Expr, is_upper: bool, replace: Replacer) -> Inequality | None:
        """Derive an upper or lower bound on `node` by monotonicity, from those of `replace`."""
        if replacement := replace(self, node, is_upper):
            return replacement
        if node.is_Add:
            return self._bound_sum(node, is_upper, replace)
        if node.is_Mul:
            return self._bound_product(node, is_upper, replace)
        if node.is_Pow and not self.context.has_unknown(node.exp):
            return self._bound_power(node, is_upper, replace)
        if node.is_Pow:
            argument, lemma = node.exp * sympy.log(node.base), lemmas.EXP_MONOTONICITY
        elif isinstance(node, sympy.exp | sympy.log):
            argument = node.args[0]
            lemma = lemmas.EXP_MONOTONICITY if isinstance(node, sympy.exp) else lemmas.LOG_MONOTONICITY
        else:
            return None
        if not (inner_bound := self.bound(argument, is_upper, replace)):
            return None
        if node.is_Pow:
            self.require(require_positive(node.base))
        return self.use(lemma, a=inner_bound.lesser, b=inner_bound.greater)

    def chain(self, first: Inequality, second: Inequality) -> Inequality:
        """Derive `a <= c` from `a <= b` and `b <= c`."""
        return self.use(lemmas.TRANSITIVE, a=first.lesser, b=first.greater, c=second.lesser, d=second.greater)

    def _bound_sum(self, node: sympy.Expr, is_upper: bool, replace: Replacer) -> Inequality | None:
        bounds = {term: self.bound(term, is_upper, replace) for term in node.args}
        if not any(bounds.values()):
            return None
        unchanged_sum = sympy.Add(*(term for term, bound in bounds.items() if not bound))
        total = Inequality(unchanged_sum, unchanged_sum)
        for bound in filter(None, bounds.values()):
            total = self.use(
                lemmas.SUM_MONOTONICITY, a=total.lesser, b=total.greater, c=bound.lesser, d=bound.greater
            )
        return total

    def _bound_product(self, node: sympy.Expr, is_upper: bool, replace: Replacer) -> Inequality | None:
        factors, result = list(node.args), None
        for index, factor in enumerate(node.args):
            if factor.is_Rational:
                continue
            cofactor = sympy.Mul(*factors[:index], *factors[index + 1 :])
            is_positive = self.context.guess_sign(cofactor) > 0
            if factor_bound := self.bound(factor, is_upper == is_positive, replace):
                factors[index] = factor_bound.greater if is_upper == is_positive else factor_bound.lesser
                lemma = lemmas.MULTIPLE_MONOTONICITY if is_positive else lemmas.NEGATIVE_MULTIPLE
                link = self.use(lemma, k=cofactor, a=factor_bound.lesser, b=factor_bound.greater)
                result = self.chain(*((result, link) if is_upper else (link, result))) if result else link
        return result

    def _bound_power(self, node: sympy.Expr, is_upper: bool, replace: Replacer) -> Inequality | None:
        base, exponent = node.args
        is_increasing = self.context.guess_sign(exponent) > 0
        if self.context.guess_sign(base) < 0:
            return None
        if not (base_bound := self.bound(base, is_upper == is_increasing, replace)):
            return None
        if exponent.is_Rational and is_increasing:
            return self.use(
                lemmas.create_root_monotonicity(exponent), a=base_bound.lesser, b=base_bound.greater
            )
        lemma = lemmas.POWER_MONOTONICITY if is_increasing else lemmas.POWER_ANTITONE
        return self.use(lemma, a=base_bound.lesser, b=base_bound.greater, p=exponent)
