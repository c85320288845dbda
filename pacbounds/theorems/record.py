"""A theorem, written once. Evaluation, printing, the manual and the tests all come from this record."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from string.templatelib import Template
from typing import SupportsIndex, Unpack

import sympy

from pacbounds.answer import Answer
from pacbounds.errors import InputError, format_suggestion, quote_value
from pacbounds.formula.conventions import use_conventions
from pacbounds.formula.conversion import substitute_values
from pacbounds.formula.latex import latex
from pacbounds.formula.latex_options import OutputOptions, apply_output_options
from pacbounds.formula.parse import parse_expression, parse_relations, to_canonical_form
from pacbounds.formula.text import format_text
from pacbounds.numeric.evaluation import Number
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.rendering.document import (
    Document,
    Equation,
    Heading,
    ItemList,
    Math,
    Notation,
    Paragraph,
    Prose,
    join_prose,
)
from pacbounds.rendering.latex import render_math_latex
from pacbounds.rendering.renderable import Json, Renderable, inherit_notation
from pacbounds.rendering.text import render_inline_text
from pacbounds.solvers.arguments import ArgumentLike, FloatArray
from pacbounds.solvers.evaluation import evaluate_claim, sweep_claim
from pacbounds.theorems.bibliography import Reference
from pacbounds.theorems.symbols import SYMBOLS, get_constraint
from pacbounds.validation import Constraint, compile_constraint
lazy from pacbounds.theorems.status import ProofStatus, get_status

CATALOGUE: dict[str, Theorem] = {}
"""The built-in theorems by name. `registry` fills it when the package is imported."""


@dataclass(frozen=True)
class Erratum:
    """An error in a source, with a counterexample.

    Attributes
    ----------
    where, printed : str
        The location in the source, and what it prints.
    problem, witness : str
        What is wrong, and a case that shows it.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.theorem("sauer_polynomial").errata[0].where
    'Holden eq 3.10'
    """

    where: str
    printed: str
    problem: str
    witness: str

    def __str__(self) -> str:
        return f"{self.where} prints {self.printed}. {self.problem} Witness: {self.witness}"


class _PicklesFields:
    def __getstate__(self) -> dict[str, object]:
        # The cached properties hold compiled functions, which cannot be pickled.
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}  # type: ignore[arg-type]


@dataclass(frozen=True)
class Claim(_PicklesFields):
    """One inequality of a theorem: a quantity on the left, and its bound on the right.

    Parameters
    ----------
    statement : str
        The inequality. Symbols that end in ``_i`` take one value for each part of a network, and the
        bound is the product over the parts.
    where : str, optional
        Its conditions.
    case : str, optional
        The name by which `Theorem.evaluate` selects it.

    Examples
    --------
    >>> sorted(Claim("Phi(d, m) < (e*m/d)^d", "m >= d >= 1").symbols)
    ['d', 'm']
    """

    statement: str
    where: str = ""
    case: str = ""

    @cached_property
    def relation(self) -> sympy.Rel:
        """The inequality, unevaluated."""
        return parse_relations(self.statement)[0]

    @cached_property
    def requirements(self) -> tuple[CompiledRelation, ...]:
        """The conditions in `where`."""
        return tuple(map(CompiledRelation, parse_relations(self.where))) if self.where else ()

    @cached_property
    def symbols(self) -> frozenset[str]:
        """The symbols of the bound and of the conditions."""
        names = frozenset(symbol.name for symbol in self.relation.rhs.free_symbols)
        return names.union(*(requirement.symbols for requirement in self.requirements))

    @cached_property
    def indexed_symbols(self) -> frozenset[str]:
        """The symbols that take one value for each part."""
        return frozenset(name for name in self.symbols if name.endswith("_i"))

    def substitute(self, **values: Number | Sequence[Number]) -> sympy.Expr:
        """Return the right side with `values` substituted, unevaluated."""
        columns = {name: value for name, value in values.items() if isinstance(value, list | tuple)}
        if not columns:
            return substitute_values(self.relation.rhs, values)
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return sympy.Mul(*(self.substitute(**values | row) for row in rows), evaluate=False)

    def to_math(self) -> Template:
        """Return the inequality for printing."""
        if not self.indexed_symbols:
            return t"{Math(self.relation, unevaluated=True)}"
        left, right = (Math(side, unevaluated=True) for side in self.relation.args)
        return t"{left}{Notation(' <= product over i of ', r' \leq \prod_i ')}{right}"

    def __str__(self) -> str:
        return render_inline_text(self.to_math())

    def latex(self, **options: Unpack[OutputOptions]) -> str:
        """Return the inequality in LaTeX. `options` are those of `pacbounds.latex`."""
        with use_conventions(apply_output_options(**options)):
            return render_math_latex(self.to_math())


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Theorem(Renderable, _PicklesFields):
    """A result with its conditions, its source and its errata.

    Parameters
    ----------
    name, summary, source : str
        In all text, formulas stand between backticks.
    claims : tuple of Claim
    references : tuple of Reference, optional
        The bibliography entries for `source`.
    assumes, remarks : tuple of str, optional
    errata : tuple of Erratum, optional
    defines : mapping, optional
        Formulas for symbols that follow from others, where those are given instead.
    notation : mapping, optional
        The meaning and the domain of each symbol that it does not use as `SYMBOLS` does.
    defaults : mapping, optional
        The values that `evaluate` assumes for symbols that are omitted.
    real_valued : bool, default False
        Its claims bound a real number, so `evaluate` does not round them to an integer.
    only_exists : bool, default False
        The result says that some network exists, and nothing about a given one.

    Examples
    --------
    >>> import pacbounds as pb
    >>> sauer = pb.theorem("sauer")
    >>> sauer.statement, sauer.evaluate(d=2, m=5).value
    ('tau(m) <= Phi(d, m)', 16)
    """

    name: str
    summary: str
    claims: tuple[Claim, ...]
    source: str
    references: tuple[Reference, ...] = ()
    assumes: tuple[str, ...] = ()
    errata: tuple[Erratum, ...] = ()
    remarks: tuple[str, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    notation: Mapping[str, tuple[str, Constraint]] = field(default_factory=dict)
    defaults: Mapping[str, Number] = field(default_factory=dict)
    real_valued: bool = False
    only_exists: bool = False

    @cached_property
    def formula(self) -> sympy.Expr:
        """The bound of the first claim, as an ordinary sympy expression."""
        claim = self.claims[0]
        index, part_count = sympy.symbols("i L")
        entries = {name: sympy.IndexedBase(name.removesuffix("_i"))[index] for name in claim.indexed_symbols}
        bound = to_canonical_form(substitute_values(claim.relation.rhs, entries))
        return sympy.Product(bound, (index, 1, part_count)) if entries else bound

    @property
    def statement(self) -> str:
        """The first claim, as text."""
        return str(self.claims[0])

    @property
    def symbols(self) -> tuple[str, ...]:
        """The symbols of the first claim."""
        return tuple(sorted(self.claims[0].symbols))

    @property
    def integers(self) -> tuple[str, ...]:
        """The symbols that take integer values only."""
        return tuple(name for name in self.symbols if self.domain(name).is_integer)

    @cached_property
    def conditions(self) -> tuple[sympy.Rel, ...]:
        """The conditions of the first claim, with the domains of its symbols."""
        relations = (requirement.relation for requirement in self.iter_requirements(self.claims[0]))
        return tuple(
            dict.fromkeys(r.func(*map(to_canonical_form, r.args), evaluate=False) for r in relations)
        )

    @property
    def status(self) -> ProofStatus:
        """The text "proved" if its certificates are in the package, and otherwise "cited"."""
        return get_status(self, CATALOGUE)

    @property
    def is_builtin(self) -> bool:
        """Whether it is in the catalogue, and not supplied by a user."""
        return CATALOGUE.get(self.name) is self

    @cached_property
    def accepted(self) -> frozenset[str]:
        """The names that `evaluate` accepts."""
        formulas = map(parse_expression, self.defines.values())
        definition_symbols = frozenset(symbol.name for formula in formulas for symbol in formula.free_symbols)
        return definition_symbols.union(*(claim.symbols for claim in self.claims))

    def domain(self, symbol: str) -> Constraint:
        """Return the values that `symbol` may take."""
        return self.notation[symbol][1] if symbol in self.notation else get_constraint(symbol)

    def iter_requirements(self, claim: Claim) -> Iterator[CompiledRelation]:
        """Yield the domains of the symbols of `claim`, and then its conditions."""
        for name in sorted(claim.symbols):
            yield from compile_constraint(name, self.domain(name))
        yield from claim.requirements

    def claim(self, case: str) -> Claim:
        """Return the first claim for `case`."""
        for claim in self.claims:
            if claim.case == case:
                return claim
        cases = list(dict.fromkeys(claim.case for claim in self.claims if claim.case))
        hint = format_suggestion(case, cases) or (f"; it has {', '.join(map(repr, cases))}" if cases else "")
        raise InputError(f"{self.name} has no case {quote_value(case)}{hint}")

    @inherit_notation
    def evaluate(
        self, *, case: str | None = None, digits: int | None = None, **values: ArgumentLike
    ) -> Answer:
        """Evaluate the bound, exactly or rounded conservatively.

        A guarantee is solved for whichever of `m`, `eps` and `delta` is omitted.

        Parameters
        ----------
        case : str, optional
            Which claim to evaluate. By default, the first whose symbols are all given.
        digits : int, optional
            The number of significant digits.
        **values
            A number or a formula for each symbol. ``d=`` or ``tau=`` gives a guarantee's growth function.
            With arrays, the answer is an array of floats that are not certified.

        Returns
        -------
        Answer

        Raises
        ------
        NotApplicableError
            If a condition of the theorem fails.
        """
        return evaluate_claim(self, values, case, digits)

    def sweep(self, *, case: str | None = None, log: bool = False, **values: ArgumentLike) -> FloatArray:
        """Evaluate the bound over arrays, in floats that are not certified.

        Parameters
        ----------
        case : str, optional
        log : bool, default False
            Return the natural logarithm of the bound.
        **values
            A number or an array for each symbol.

        Returns
        -------
        numpy.ndarray
            It is nan where a condition fails.
        """
        return sweep_claim(self, values, case, log)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        # The catalogue knows its records by identity, so a copy would no longer count as proved.
        return (_get_builtin, (self.name,)) if self.is_builtin else super().__reduce_ex__(protocol)

    def to_document(self) -> Document:
        """Return the statement with its symbols, assumptions, errata and source."""
        return [
            Heading(t"{self.name}"),
            Paragraph([self.summary]),
            *(Equation(claim.to_math(), _describe_scope(claim), indent=4) for claim in self.claims),
            *self._build_lists(),
            Paragraph([t"Source: {self.source}. Status: {self.status.explanation}."]),
            ItemList("References", [t"{reference}" for reference in self.references]),
        ]

    def to_json(self) -> dict[str, Json]:
        """Return the record as a JSON object."""
        bound = self.claims[0].relation.rhs
        return {
            "name": self.name,
            "summary": render_inline_text(self.summary),
            "formula": format_text(bound, unevaluated=True),
            "latex": latex(bound, unevaluated=True),
            "claims": [{"statement": str(c), "where": c.where, "case": c.case} for c in self.claims],
            "conditions": list(map(format_text, self.conditions)),
            "source": self.source,
            "references": list(map(str, self.references)),
            "status": self.status,
            "rests_on": list(self.status.rests_on),
            **{
                block.title.lower(): list(map(render_inline_text, block.items))
                for block in self._build_lists()
            },
        }

    def _list_assumptions(self) -> list[Prose]:
        return list(self.assumes)

    def _build_lists(self) -> list[ItemList]:
        # A user's letters need not mean what the catalogue's do.
        names = set().union(*(claim.symbols for claim in self.claims)) if self.is_builtin else set()
        symbols = {**SYMBOLS, **self.notation}
        glossary = [t"{Math(name)}: {symbols[name][0]:prose}" for name in symbols if name in names]
        existence = ["It says nothing about a given network."] if self.only_exists else []
        return [
            ItemList("Symbols", [t"{join_prose('; ', glossary)}."] if glossary else []),
            ItemList("Assumptions", self._list_assumptions()),
            ItemList("Remarks", [*self.remarks, *existence]),
            ItemList("Errata", list(map(str, self.errata))),
        ]


def _describe_scope(claim: Claim) -> Template:
    case = t" ({claim.case:prose})" if claim.case else t""
    return case + t", if {Math(claim.where)}" if claim.where else case


def _get_builtin(name: str) -> Theorem:
    return CATALOGUE[name]
