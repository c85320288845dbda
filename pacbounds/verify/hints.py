"""Hints for hard claims. They apply to the goal in order, and the search proves the goals that remain.

A wrong hint can prevent a proof but cannot produce one, because the kernel checks every resulting step.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sympy import Rel, Symbol

from pacbounds.errors import InputError, format_suggestion, quote_value
from pacbounds.formula.conversion import FormulaLike
from pacbounds.formula.names import canonicalize_name
from pacbounds.formula.parse import is_relation_text, parse_relations
from pacbounds.formula.text import format_text
from pacbounds.verify.claims import (
    Conditions,
    RelationLike,
    VariableNames,
    build_statement,
    to_formula_text,
    to_list,
    to_relation_text,
    to_variable_name,
)
from pacbounds.verify.verdict import Verdict


class Hint:
    """The base class of all hints."""


type Hints = Hint | Iterable[Hint] | None


def validate_hints(value: object) -> tuple[Hint, ...]:
    hints = tuple(to_list(value))
    for hint in hints:
        if not isinstance(hint, Hint):
            raise InputError(
                f"{quote_value(hint)} is not a hint; make one with substitute, split, have, use or chain"
            )
    return hints


class Lemma:
    """A claim to `use` in other proofs. It is proved inside each certificate that uses it, unless cited.

    Parameters
    ----------
    claim, where, integers
        As for `prove`.
    hints : Hint or list of Hint, optional
        The hints for its proof.
    cited : str, optional
        A source. The lemma is then assumed, and a verdict that depends on it is "conditional".

    Examples
    --------
    >>> from pacbounds import prove
    >>> prove(Lemma("ln(x) <= x - 1", where="x > 0")).status
    'proved'
    """

    def __init__(
        self,
        claim: RelationLike,
        where: Conditions = (),
        integers: VariableNames = (),
        *,
        hints: Hints = (),
        cited: str = "",
    ) -> None:
        self.statement, self.hints = build_statement(claim, where, integers), validate_hints(hints)
        if not isinstance(cited, str) or (cited and self.hints):
            raise InputError("a lemma is either cited, with the text of its source, or proved with hints")
        self.cited = " ".join(cited.split())
        if not self.cited.isprintable():
            raise InputError("the source of a lemma contains a non-printable character")
        self.steps: list[dict[str, Any]] | None = None

    def __repr__(self) -> str:
        return f"Lemma({self.statement.claim!r}, where={list(self.statement.where)})"


@dataclass(frozen=True)
class Use(Hint):
    lemma: Lemma
    values: dict[str, str]


@dataclass(frozen=True)
class Substitute(Hint):
    name: str
    formula: str
    replacing: str | None


@dataclass(frozen=True)
class Split(Hint):
    case: str
    then: tuple[Hint, ...]
    otherwise: tuple[Hint, ...]


@dataclass(frozen=True)
class Chain(Hint):
    """Inequalities whose sum is the fact to prove, each with its own hints."""

    links: tuple[tuple[str, tuple[Hint, ...]], ...]


@dataclass(frozen=True)
class VariableHint(Hint):
    """Monotonicity or induction, according to `rule`, in the variable `name`."""

    rule: str
    name: str
    start: str | None


def list_lemmas(hints: Iterable[Hint]) -> list[Lemma]:
    """Return the lemmas that `hints` use, each once and after those that it uses."""
    lemmas: dict[Lemma, None] = {}

    def visit(hints: Iterable[Hint]) -> None:
        for hint in hints:
            if isinstance(hint, Use) and hint.lemma not in lemmas:
                visit(hint.lemma.hints)
                lemmas[hint.lemma] = None
            elif isinstance(hint, Split):
                visit(hint.then + hint.otherwise)
            elif isinstance(hint, Chain):
                visit(inner_hint for _, link_hints in hint.links for inner_hint in link_hints)

    visit(hints)
    return list(lemmas)


def use(lemma: Lemma | Verdict, /, **values: FormulaLike) -> Hint:
    """Prove a lemma's conditions at the given values, and add its claim as a fact.

    Parameters
    ----------
    lemma : Lemma or Verdict
        A verdict must have a certificate, whose steps are copied.
    **values : formula
        The value of each of the lemma's variables. The others keep their names.

    Returns
    -------
    Hint

    Examples
    --------
    >>> from pacbounds import prove
    >>> tangent = Lemma("ln(x) <= x - 1", where="x > 0")
    >>> prove("ln(2*y) < 2*y", "y > 0", hints=use(tangent, x="2*y")).status
    'proved'
    """
    if isinstance(lemma, Verdict):
        if lemma.certificate is None:
            raise InputError(f"{quote_value(lemma.claim)} is {lemma.status}, so it cannot be used")
        steps, lemma = lemma.certificate["steps"], Lemma(lemma.claim, lemma.where, lemma.integers)
        lemma.steps = steps
    if not isinstance(lemma, Lemma):
        raise InputError(f"use takes a Lemma or a proved verdict, not {quote_value(lemma)}")
    names = lemma.statement.variables
    formulas = {canonicalize_name(name): to_formula_text(value) for name, value in values.items()}
    for name in formulas.keys() - names:
        raise InputError(f"the lemma has no variable {quote_value(name)}{format_suggestion(name, names)}")
    return Use(lemma, {name: formulas.get(name, name) for name in sorted(names)})


def substitute(replacing: str | None = None, /, **definition: FormulaLike) -> Hint:
    """Change a variable. Later hints may use the old name or the new one.

    Parameters
    ----------
    replacing : str, optional
        The variable to eliminate, if `definition` defines the new one.
    **definition : formula
        One definition: ``m="u*d"`` for the old variable, or ``u="m/d"`` for the new one.

    Returns
    -------
    Hint

    Examples
    --------
    >>> from pacbounds import prove
    >>> prove("d*ln(e*m/d) <= m", ["d > 0", "m > 0"], hints=substitute("m", u="m/d")).status
    'proved'
    """
    if len(definition) != 1:
        raise InputError("substitute takes one definition, as in substitute('m', u='eps*m/d')")
    ((name, formula),) = definition.items()
    return Substitute(
        canonicalize_name(name),
        to_formula_text(formula),
        None if replacing is None else to_variable_name(replacing),
    )


def _validate_inequality(value: object) -> str:
    text = to_relation_text(value)
    relations = parse_relations(text)
    if len(relations) != 1 or relations[0].rel_op in {"==", "!="}:
        raise InputError(f"one inequality with <, <=, > or >= is expected, not {quote_value(text)}")
    return text


def split(case: RelationLike, then: Hints = (), otherwise: Hints = ()) -> Hint:
    """Split the goal into two cases. Later hints apply to both.

    Parameters
    ----------
    case : str or sympy relation
        One inequality.
    then, otherwise : Hint or list of Hint, optional
        The hints for the points where `case` holds, and where it fails.

    Returns
    -------
    Hint

    Examples
    --------
    >>> from pacbounds import prove
    >>> prove("abs(x) >= x", hints=split("x >= 0")).status
    'proved'
    """
    return Split(_validate_inequality(case), validate_hints(then), validate_hints(otherwise))


def have(fact: RelationLike, by: Hints = ()) -> Hint:
    """Prove an inequality under the current conditions, and add it as a fact.

    Parameters
    ----------
    fact : str or sympy relation
        One inequality.
    by : Hint or list of Hint, optional
        The hints for its proof.

    Returns
    -------
    Hint

    Examples
    --------
    >>> from pacbounds import prove
    >>> prove("ln(x) <= x/2", "x > 0", hints=have("ln(x) <= x/e")).status
    'proved'
    """
    return Chain(((_validate_inequality(fact), validate_hints(by)),))


def chain(*lines: RelationLike | FormulaLike | Hints) -> Hint:
    """Prove a chain of inequalities link by link, and add the inequality between its ends as a fact.

    Parameters
    ----------
    *lines : str, sympy object or Hint
        The first link or its left side, then links such as ``"<= c"``. A hint applies to the link before it.

    Returns
    -------
    Hint

    Examples
    --------
    >>> from pacbounds import prove
    >>> prove("ln(x) < x", "x > 0", hints=chain("ln(x)", "<= x - 1", "< x")).status
    'proved'
    """
    links: list[tuple[str, tuple[Hint, ...]]] = []
    last_expression = ""
    for line in lines:
        if isinstance(line, Hint | list | tuple) and links:
            links[-1] = (links[-1][0], links[-1][1] + validate_hints(line))
        elif not last_expression and not (
            is_relation_text(line) if isinstance(line, str) else isinstance(line, Rel)
        ):
            last_expression = to_formula_text(line)
        elif last_expression and not isinstance(line, str):
            raise InputError(f"a later link of a chain is text, such as '<= y', not {quote_value(line)}")
        else:
            for relation in parse_relations(
                to_relation_text(f"{last_expression} {line}" if last_expression else line)
            ):
                last_expression = format_text(relation.rhs, unevaluated=True)
                links.append(
                    (f"{format_text(relation.lhs, unevaluated=True)} {relation.rel_op} {last_expression}", ())
                )
    directions = {parse_relations(link)[0].rel_op[0] for link, _ in links} - {"="}
    if directions not in ({"<"}, {">"}):
        raise InputError("a chain requires at least one inequality, and all must have the same direction")
    # An equation is weakened to an inequality in the direction of the other links.
    return Chain(tuple((link.replace("==", f"{min(directions)}="), hints) for link, hints in links))


def monotone(name: str | Symbol, start: FormulaLike | None = None) -> Hint:
    """Reduce the goal, by monotonicity in a variable, to one value of it. Later hints apply there.

    Parameters
    ----------
    name : str or sympy symbol
        The variable.
    start : formula, optional
        The value at which the claim is tightest. By default, a bound on the variable.

    Returns
    -------
    Hint

    Examples
    --------
    >>> from pacbounds import prove
    >>> prove("exp(x) >= 1 + x", "x >= 0", hints=monotone("x")).status
    'proved'
    """
    return VariableHint("monotone", to_variable_name(name), None if start is None else to_formula_text(start))


def induction(name: str | Symbol, start: FormulaLike | None = None) -> Hint:
    """Prove the goal by induction on an integer variable. Later hints apply to the inductive step.

    Parameters
    ----------
    name : str or sympy symbol
        The variable.
    start : formula, optional
        The base case. By default, a bound on the variable.

    Returns
    -------
    Hint

    Examples
    --------
    >>> from pacbounds import prove
    >>> prove("2^n >= n^2", "n >= 4", integers="n", hints=induction("n")).status
    'proved'
    """
    return VariableHint(
        "induction", to_variable_name(name), None if start is None else to_formula_text(start)
    )
