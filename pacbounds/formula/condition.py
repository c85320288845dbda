"""A side condition that travels with a formula."""

from collections.abc import Callable

import sympy

from pacbounds.formula.parse import parse_relations, to_canonical_form
from pacbounds.formula.text import format_text


class Condition(str):
    """A relation that a result requires. It is its own text, and `relation` is its sympy form.

    Examples
    --------
    >>> condition = Condition.from_text("m >= 8/eps")
    >>> condition, condition.relation.rhs
    ('m >= 8/eps', 8/eps)
    """

    relation: sympy.Rel

    def __new__(cls, relation: sympy.Rel) -> Condition:
        canonical = relation.func(*map(to_canonical_form, relation.args), evaluate=False)
        condition = super().__new__(cls, format_text(canonical, unevaluated=False))
        condition.relation = canonical
        return condition

    @classmethod
    def from_text(cls, text: str) -> Condition:
        """Parse one relation."""
        (relation,) = parse_relations(text)
        return cls(relation)

    def __reduce__(self) -> tuple[Callable[[str], Condition], tuple[str]]:
        return Condition.from_text, (str(self),)
