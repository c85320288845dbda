"""Classes that are built from other classes."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy

from pacbounds.classes.core import CapacityBound, HypothesisClass, by
from pacbounds.classes.registry import ClassLike, constructor, count, to_class
from pacbounds.errors import InputError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.formula.functions import Phi
from pacbounds.formula.parse import to_canonical_form
from pacbounds.numeric.evaluation import Number, Values, to_number, to_sympy
from pacbounds.theorems.enums import Loss, Trait
from pacbounds.theorems.families.growth import junction_capacity, sauer, voting_growth
from pacbounds.theorems.record import Theorem
from pacbounds.validation import MAX_PARTS

_MAX_EXACT_TERMS = 16


@constructor
def union(*members: ClassLike) -> HypothesisClass:
    """The hypotheses of any of the classes, as when the best of several kinds of model is kept.

    Parameters
    ----------
    *members : HypothesisClass or str
        If one has a real-valued loss, each of the others has one too, or is finite.

    Examples
    --------
    >>> union("vc(1)", "vc(1)").vc
    Interval(lower=1, upper=3)
    """
    parts = _validate_members(members)
    if regressor := next((part for part in parts if part.loss != Loss.ZERO_ONE), None):
        for part in parts:
            if not part.can_bound_real_loss:
                raise InputError(
                    f"{regressor.name} has a real-valued loss, and the capacity of {part.name} is only for "
                    "the 0-1 loss; give the pseudo-dimension of its losses, as pseudo_dimension(d)"
                )
    lower_bounds = tuple(bound for part in parts for bound in part.lower_bounds)
    return _combine_classes(
        "a union of classes", parts, _add_counts, "the members' growth functions add", lower_bounds
    )


@constructor
def boolean(*members: ClassLike) -> HypothesisClass:
    """One fixed Boolean function, such as AND or a majority vote, of a hypothesis from each class.

    Parameters
    ----------
    *members : HypothesisClass or str

    Examples
    --------
    >>> boolean("thresholds", "thresholds").vc.upper
    5
    """
    return _multiply_classes("a Boolean combination", _validate_binary_members(members))


@constructor
def all_of(*members: ClassLike, copies: FormulaLike = 1) -> HypothesisClass:
    """The AND of a hypothesis from each class, or of `copies` hypotheses from one class.

    Parameters
    ----------
    *members : HypothesisClass or str
        They may read different inputs, even where their descriptions are equal.
    copies : int or symbol, default 1
        With one member: how many of its hypotheses are combined. They read the same inputs.

    Examples
    --------
    >>> all_of("halfspaces(2)", copies=3).vc
    Interval(lower=7, upper=7)
    """
    return _build_junction("AND", members, copies)


@constructor
def any_of(*members: ClassLike, copies: FormulaLike = 1) -> HypothesisClass:
    """The OR of a hypothesis from each class, or of `copies` hypotheses from one class.

    Parameters
    ----------
    *members, copies
        As for `all_of`.

    Examples
    --------
    >>> any_of("halfspaces(2)", copies=2).vc
    Interval(lower=5, upper=5)
    """
    return _build_junction("OR", members, copies)


def _build_junction(operator: str, members: Sequence[ClassLike], copies: FormulaLike) -> HypothesisClass:
    parts, copy_count = _validate_binary_members(members), count(copies, "copies")
    if len(parts) == 1:
        return parts[0] if copy_count == 1 else _build_repeated_junction(operator, parts[0], copy_count)
    if copy_count != 1:
        raise InputError(f"copies= needs exactly one class, and {len(parts)} are given")
    # The combination contains a member if all the others can be constant.
    without_constants = [part for part in parts if Trait.CONSTANTS not in part.traits]
    contained_parts = [] if len(without_constants) > 1 else without_constants or parts
    junction = _multiply_classes(f"the {operator} of several classes", parts)
    return replace(
        junction,
        lower_bounds=tuple(bound for part in contained_parts for bound in part.lower_bounds),
        traits={**junction.traits, **({} if without_constants else {Trait.CONSTANTS: {}})},
    )


def _build_repeated_junction(operator: str, part: HypothesisClass, copy_count: Number) -> HypothesisClass:
    description = f"the {operator} of several hypotheses from {part.description}"
    junction = _repeat_class(description, part, junction_capacity, j=copy_count)
    traits: dict[Trait, Values] = {Trait.CONSTANTS: {}} if Trait.CONSTANTS in part.traits else {}
    if Trait.FINITE in part.traits:
        traits[Trait.FINITE] = {
            "H": sympy.ceiling(
                by(junction_capacity, G=part.traits[Trait.FINITE]["H"], j=copy_count).formula, evaluate=False
            )
        }
    junction = replace(junction, traits=traits)
    n = next((bound.input_count for bound in part.lower_bounds if bound.input_count != 0), 0)
    if not {Trait.LINEAR, Trait.BIAS} <= part.traits.keys() or not isinstance(n, int) or n < 2:
        return junction
    if part.traits[Trait.LINEAR]["W"] != 3:
        lower = by(junction_capacity, "halfspaces", j=copy_count, n=n)
        return replace(junction, lower_bounds=(lower, *junction.lower_bounds))
    dimension = by(junction_capacity, "half-planes", j=copy_count)
    return replace(
        junction,
        growth_bounds=(by(sauer, d=dimension.formula), *junction.growth_bounds),
        upper_bounds=(dimension,),
        lower_bounds=(dimension,),
        counted=False,
    )


@constructor
def weighted_vote(member: ClassLike, voters: FormulaLike) -> HypothesisClass:
    """The sign of a weighted sum of `voters` hypotheses from one class, as from that many rounds of boosting.

    Parameters
    ----------
    member : HypothesisClass or str
    voters : int or symbol
        It is fixed in advance. For any number of voters, see `convex_hull`.

    Examples
    --------
    >>> weighted_vote("stumps(30)", 100).vc.upper
    1679
    """
    (part,) = _validate_binary_members([member])
    return _repeat_class(
        f"a weighted vote of {part.description}", part, voting_growth, T=count(voters, "voters")
    )


def _repeat_class(
    description: str, part: HypothesisClass, theorem: Theorem, **sizes: Number
) -> HypothesisClass:
    """Apply the first claim of `theorem`, in which `G` is the growth function of `part`."""

    def apply_theorem(formula: sympy.Expr, *, evaluate: bool) -> sympy.Expr:
        return by(theorem, 0, 1, G=formula, **sizes).formula

    return _combine_classes(
        description, [replace(part, traits={})], apply_theorem, theorem.name, part.lower_bounds
    )


@constructor
def either_side(member: ClassLike) -> HypothesisClass:
    """The hypotheses of a class and their negations.

    Parameters
    ----------
    member : HypothesisClass or str

    Examples
    --------
    >>> either_side("thresholds").growth(10)
    22
    """
    (part,) = _validate_binary_members([member])
    if Trait.NEGATIONS in part.traits:
        return part

    def double_formula(formula: sympy.Expr, *, evaluate: bool) -> sympy.Expr:
        return sympy.Mul(2, formula, evaluate=evaluate)

    description, reason = (
        f"{part.description}, with either side positive",
        "negations at most double the growth",
    )
    return _combine_classes(description, [part], double_formula, reason, part.lower_bounds)


def _validate_members(members: Sequence[ClassLike]) -> list[HypothesisClass]:
    if not 1 <= len(members) <= MAX_PARTS:
        raise InputError(f"give 1 to {MAX_PARTS:,} classes to combine")
    parts = list(map(to_class, members))
    for part in parts:
        if part.learner or not part.growth_bounds:
            raise InputError(f"{part.name} has no known growth function, so it cannot be combined")
    return parts


def _validate_binary_members(members: Sequence[ClassLike]) -> list[HypothesisClass]:
    parts = _validate_members(members)
    for part in parts:
        if not part.binary or part.loss != Loss.ZERO_ONE:
            raise InputError(
                f"this combination needs classes with one binary output, and {part.name} is not one"
            )
    return parts


def _multiply_classes(description: str, parts: list[HypothesisClass]) -> HypothesisClass:
    return _combine_classes(description, parts, _multiply_counts, "the members' growth functions multiply")


def _multiply_counts(*formulas: sympy.Expr, evaluate: bool) -> sympy.Expr:
    factors = (f if n == 1 else sympy.Pow(f, n, evaluate=evaluate) for f, n in Counter(formulas).items())
    return sympy.Mul(*factors, evaluate=evaluate)


def _add_counts(*formulas: sympy.Expr, evaluate: bool) -> sympy.Expr:
    """Return an upper bound on the sum that is cheap to evaluate.

    Sauer's sum increases with its dimension. So of many terms that differ only in that, the least ones are
    replaced by the largest among them.
    """
    multiplicities = Counter(formulas)
    families: defaultdict[tuple[sympy.Expr, ...], list[tuple[int, sympy.Expr]]] = defaultdict(list)
    for formula in multiplicities:
        *coefficients, last_factor = sympy.Mul.make_args(formula)
        if last_factor.func == Phi and (dimension := to_canonical_form(last_factor.args[0])).is_Integer:
            families[*coefficients, last_factor.args[1]].append((int(dimension), formula))
    for family in families.values():
        smallest_terms = [formula for _, formula in sorted(family, key=lambda pair: -pair[0])][
            _MAX_EXACT_TERMS:
        ]
        for formula in smallest_terms[1:]:
            multiplicities[smallest_terms[0]] += multiplicities.pop(formula)
    terms = (f if n == 1 else sympy.Mul(n, f, evaluate=evaluate) for f, n in multiplicities.items())
    return sympy.Add(*terms, evaluate=evaluate)


def _combine_classes(
    description: str,
    parts: list[HypothesisClass],
    combine: Callable[..., sympy.Expr],
    reason: str,
    lower_bounds: tuple[CapacityBound, ...] = (),
) -> HypothesisClass:
    first_bounds = [part.growth_bounds[0].growth_bound.extend_to_all_sizes() for part in parts]
    conditions = tuple(condition for bound in first_bounds for condition in bound.conditions)
    formula_lists = [[bound.formula for bound in first_bounds]]
    # In a sum, it gains nothing to cap each term at 2^m.
    if combine is not _add_counts:
        formula_lists.append([part.growth_formula for part in parts])
    elif any(len(part.growth_bounds) > 1 for part in parts):
        pairs = zip(parts, first_bounds, strict=True)
        formula_lists.append([p.growth_formula if p.growth_bounds[1:] else b.formula for p, b in pairs])
    sizes = [to_sympy(part.traits[Trait.FINITE]["H"]) for part in parts if Trait.FINITE in part.traits]
    is_small = all(size.is_Integer and size < 2**64 for size in sizes)
    return HypothesisClass(
        description=description,
        growth_bounds=tuple(
            CapacityBound(combine(*f, evaluate=False), reason, 1, conditions) for f in formula_lists
        ),
        lower_bounds=lower_bounds,
        counted=True,
        union_bound_factor=math.prod(part.union_bound_factor for part in parts),
        traits={Trait.FINITE: {"H": to_number(combine(*sizes, evaluate=is_small))}}
        if len(sizes) == len(parts)
        else {},
        binary=all(part.binary for part in parts),
        loss=next((part.loss for part in parts if part.loss != Loss.ZERO_ONE), Loss.ZERO_ONE),
        assumes=tuple(dict.fromkeys(assumption for part in parts for assumption in part.assumes)),
    )
