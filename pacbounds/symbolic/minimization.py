"""`minimize`: the minimum of a formula over free parameters, in closed form or as a certified number."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice, permutations

import sympy

from pacbounds.errors import InputError, NotApplicableError, UndecidedError
from pacbounds.formula.condition import Condition
from pacbounds.formula.conversion import FormulaLike, substitute_subexpressions
from pacbounds.formula.function_table import BIG_OPERATORS
from pacbounds.formula.functions import kl
from pacbounds.formula.text import format_text
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.numeric.rounding import format_decimal
from pacbounds.rendering.document import (
    Block,
    Document,
    Equation,
    Math,
    Notation,
    Paragraph,
    Prose,
    TheoremBlock,
    join_prose,
)
from pacbounds.rendering.hypotheses import format_conjunction, state_hypotheses
from pacbounds.rendering.renderable import Json, Renderable, inherit_notation
from pacbounds.symbolic import certification, lemmas
from pacbounds.symbolic.assumptions import Assumptions
from pacbounds.symbolic.context import Options, Style
from pacbounds.symbolic.derivation import PROOF_TIMEOUT, to_math
from pacbounds.symbolic.enclosures import evaluate_at
from pacbounds.symbolic.expressions import (
    HALF,
    ONE,
    ZERO,
    compute_size,
    create_symbol,
    expand_products,
    find_nodes,
    get_symbols,
    get_variables,
    rebuild,
    split_linear,
    substitute,
    to_internal_form,
    unmask_integers,
)
from pacbounds.symbolic.inequality import (
    Inequality,
    format_formula,
    list_divisor_symbols,
    list_domain_conditions,
    require_positive,
)
from pacbounds.symbolic.numeric_minimum import enclose_minimum
from pacbounds.symbolic.roots import NONSMOOTH_FUNCTIONS
from pacbounds.symbolic.simplification import combine_logarithms, factor_formula, simplify_formula
from pacbounds.symbolic.statement import Conditions, Names, Statement, to_formula_text
from pacbounds.symbolic.thresholds import NoClosedFormError, find_thresholds
lazy from pacbounds import verify
lazy from pacbounds.verify.hints import Hint

_MAX_ORDERS = 6
_PRINTED_DIGITS = 10
_RANGE_TIMEOUT = 10


@dataclass(frozen=True)
class _Stage:
    """Over `variable`, `function` is least at `minimizer`, where it equals `value`."""

    function: sympy.Expr
    variable: sympy.Symbol
    assumptions: Assumptions
    minimizer: sympy.Expr
    value: sympy.Expr
    conditions: tuple[Inequality, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Minimum(Renderable):
    """The minimum of a formula. Printing a closed form has the kernel check it.

    Attributes
    ----------
    value : sympy.Expr or Fraction
        A closed form, or else a certified upper bound: the formula's value at `minimizer`, rounded up.
    minimizer : sympy.Expr, Fraction or dict
        Where it is attained. If `over` was a list, a dict by name.
    lower : sympy.Expr or Fraction
        A certified lower bound. For a closed form it is `value`, and `status` says whether that is proved.
    conditions : tuple of Condition
        What a closed form needs beyond the given conditions, such as that its minimizer is in range.

    Examples
    --------
    >>> minimize("L/lam + lam*r^2/2", over="lam", where="L > 0, r > 0, lam > 0")
    min = r*sqrt(2*L), at lam = sqrt(2*L)/r
    The minimum of L/lam + lam*r^2/2 for L > 0, r > 0, lam > 0 (proved).
    """

    value: sympy.Expr | Fraction
    minimizer: sympy.Expr | Fraction | Mapping[str, sympy.Expr | Fraction]
    lower: sympy.Expr | Fraction
    conditions: tuple[Condition, ...]
    _statement: Statement
    _point: Mapping[sympy.Symbol, sympy.Expr | Fraction]
    _stages: tuple[_Stage, ...] = ()
    _definitions: Mapping[sympy.Expr, sympy.Expr] = frozendict()
    _verdicts: list[verify.Verdict] = field(default_factory=list)

    @property
    def upper(self) -> sympy.Expr | Fraction:
        """A certified upper bound, which is `value`."""
        return self.value

    def prove(self, timeout: float = PROOF_TIMEOUT) -> verify.Verdict:
        """Have the kernel check that the formula is at least `lower`, and that a closed form is attained.

        Parameters
        ----------
        timeout : float, default 120
            Seconds.

        Returns
        -------
        Verdict
        """
        if not self._verdicts or not self._verdicts[-1]:
            statement, function = self._statement, self._statement.relation.lhs
            lower = format_formula(sympy.sympify(self.lower, strict=True))
            claims = [f"{format_text(function, unevaluated=True)} >= {lower}"]
            where = [
                *(format_text(c, unevaluated=True) for c in statement.conditions),
                *map(str, self.conditions),
            ]
            where += _exclude_poles(function, statement.assumptions)
            hints = _create_hints(self._stages, self._definitions, statement.assumptions)
            if self._stages:
                attained_value = substitute_subexpressions(function, self._point)
                claims.append(f"{format_text(attained_value, unevaluated=True)} <= {lower}")
                hints += _create_attainment_hints(
                    attained_value, self.value, _eliminate_radical(self._stages[-1], self._definitions)
                )
            integers = [name for name in statement.integers if name not in statement.values]
            self._verdicts.append(verify.prove(" and ".join(claims), where, integers, timeout, hints=hints))
        return self._verdicts[-1]

    @property
    def status(self) -> str:
        """ "certified" for a number; for a closed form, "proved" or "unproved" after one attempt."""
        if not self._stages:
            return "certified"
        verdict = self._verdicts[-1] if self._verdicts else self.prove()
        if verdict.status in ("refuted", "undefined"):
            raise UndecidedError(f"the verifier rejects the closed form, so it is withheld: {verdict!r}")
        return "proved" if verdict else "unproved"

    def _format_value(self, value: sympy.Expr | Fraction, *, up: bool = True) -> Math | Notation:
        if isinstance(value, Fraction):
            return Notation.from_digits(format_decimal(value, _PRINTED_DIGITS, up=up))
        return to_math(value)

    def to_document(self) -> Document:
        """Return the minimum, the minimizer and the proof status."""
        point = join_prose(
            ", ", [t"{x}{Notation(' = ', ' = ')}{self._format_value(v)}" for x, v in self._point.items()]
        )
        remark = t", at {point}" + (
            t", if {join_prose(' and ', self.conditions)}" if self.conditions else t""
        )
        sign = Notation("min = ", r"\min = ") if self._stages else Notation("min <= ", r"\min \le ")
        where = (
            t" for {join_prose(', ', list(map(Math, self._statement.where)))}"
            if self._statement.where
            else t""
        )
        lines: list[Prose] = [
            t"The minimum of {Math(self._statement.relation.lhs, unevaluated=True)}{where} ({self.status})."
        ]
        if not self._stages:
            lines.append(t"It is at least {self._format_value(self.lower, up=False)}.")
        return [Equation(t"{sign}{self._format_value(self.value)}", remark), Paragraph(lines)]

    def to_theorem(self, *, full_proof: bool = False) -> Document:
        """Return the lower bound as a theorem, with the point that attains a closed form."""
        if self.status == "unproved":
            raise UndecidedError("the minimum was not proved, so it cannot be set as a theorem")
        statement, function = self._statement, Math(self._statement.relation.lhs, unevaluated=True)
        conditions = [*(format_text(c, unevaluated=True) for c in statement.conditions), *self.conditions]
        hypotheses = state_hypotheses(
            conditions, [n for n in statement.integers if n not in statement.values]
        )
        point = format_conjunction(
            [t"{x}{Notation(' = ', ' = ')}{self._format_value(v)}" for x, v in self._point.items()]
        )
        remark = t"with equality at {point}."
        if not self._stages:
            remark = t"and it is at most {self._format_value(self.value)} at {point}."
        sign, comma = Notation(" >= ", r" \geq "), Notation(",", ",")
        bound = t"{function}{sign}{self._format_value(self.lower, up=False)}{comma}"
        blocks: list[Block] = [
            Paragraph([*hypotheses, "Then" if hypotheses else "We have"]),
            Equation(bound, remark),
        ]
        proof: Document = ()
        if self.status == "proved":
            verdict = self.prove()
            proof = (verdict.to_full_document() if full_proof else verdict.to_document())[1:]
        return [TheoremBlock(blocks, proof)]

    def to_json(self) -> dict[str, Json]:
        """Return the minimum as a JSON object, as `--json` prints it."""
        return {
            "value": str(self._format_value(self.value)),
            "lower": str(self._format_value(self.lower, up=False)),
            "minimizer": {
                symbol.name: str(self._format_value(value)) for symbol, value in self._point.items()
            },
            "conditions": list(map(str, self.conditions)),
            "status": self.status,
        }


@inherit_notation
def minimize(
    expression: FormulaLike,
    over: Names,
    *,
    where: Conditions = (),
    integers: Names = (),
    values: Mapping[str, FormulaLike] | None = None,
) -> Minimum:
    """Minimize a formula over free parameters, such as Chernoff's lambda or a step size.

    Parameters
    ----------
    expression : str or sympy.Expr
    over : str or list of str
        The variables to minimize over.
    where : str, sympy relation or a list of them, optional
        The conditions on all variables.
    integers : str or list of str, optional
        The integer variables.
    values : dict, optional
        Numbers for other variables.

    Returns
    -------
    Minimum
        A closed form if there is one. Otherwise, if no other variable remains, a certified number.

    Raises
    ------
    NotApplicableError
        If other variables remain and no closed form is found, or the formula is unbounded below.

    Examples
    --------
    >>> result = minimize("exp(-s*eps + s^2*V/2)", over="s", where="s > 0, eps > 0, V > 0")
    >>> result.value, result.minimizer
    (exp(-eps**2/(2*V)), eps/V)
    """
    statement = Statement.parse(f"{to_formula_text(expression)} >= 0", where, integers, values)
    is_single = isinstance(over, sympy.Symbol) or (isinstance(over, str) and "," not in over)
    names = [over] if is_single else over.split(",") if isinstance(over, str) else over
    if not isinstance(names, Sequence) or not names:
        raise InputError("over must name at least one variable")
    variables = list(dict.fromkeys(statement.get_variable(name, "over") for name in names))
    constraints = [condition for condition in statement.conditions if condition.has(*variables)]
    if equations := [condition for condition in constraints if condition.rel_op == "=="]:
        raise InputError(
            f"a variable of over cannot be constrained by the equation {format_text(equations[0])}; "
            "substitute it into the formula"
        )
    function = to_internal_form(statement.relation.lhs)
    abstract_function, assumptions, definitions = _name_coefficients(
        function, variables, statement.assumptions
    )
    stages = max(islice(_iter_eliminations(abstract_function, variables, assumptions), _MAX_ORDERS), key=len)
    remaining_variables = [
        symbol for symbol in variables if all(stage.variable != symbol for stage in stages)
    ]
    point: dict[sympy.Symbol, sympy.Expr | Fraction] = {}
    if not remaining_variables:
        for stage in reversed(stages):
            point[stage.variable] = simplify_formula(
                substitute(stage.minimizer, point), stages[-1].assumptions
            )
        required_conditions = [*map(require_positive, definitions.values())]
        required_conditions += [
            c.substitute(point).substitute(definitions) for stage in stages for c in stage.conditions
        ]
        conditions = tuple(
            dict.fromkeys(
                Condition(c.to_relation())
                for c in required_conditions
                if not statement.assumptions.implies(c)
            )
        )
        point = {symbol: unmask_integers(substitute(point[symbol], definitions)) for symbol in variables}
        value = lower = unmask_integers(substitute(stages[-1].value, definitions))
    elif parameters := [symbol.name for symbol in statement.assumptions.variables if symbol not in variables]:
        raise NoClosedFormError(
            f"no closed form for the minimum over {remaining_variables[0]}: no rule solves its "
            "stationarity condition; "
            f"give values for {', '.join(parameters)} to get a certified number"
        )
    else:
        stages = stages if not any(stage.conditions for stage in stages) else ()
        reduced_problem = (
            (stages[-1].value, remaining_variables, _remove_variable(stages[-1]))
            if stages
            else (function, variables, statement.assumptions)
        )
        lower, value, coordinates = enclose_minimum(*reduced_problem)
        for stage in reversed(stages):
            estimate = evaluate_at(
                substitute(stage.minimizer, {x: sympy.Rational(v) for x, v in coordinates.items()}), {}
            )
            coordinates[stage.variable] = Fraction(estimate.mid().str(17, radius=False))
        point, conditions, stages = {symbol: coordinates[symbol] for symbol in variables}, (), ()
    conditions += tuple(_check_exclusions(constraints, point))
    minimizer = point[variables[0]] if is_single else {symbol.name: value for symbol, value in point.items()}
    return Minimum(value, minimizer, lower, conditions, statement, point, stages, definitions)


def _check_exclusions(
    constraints: Iterable[sympy.Rel], point: Mapping[sympy.Symbol, sympy.Expr | Fraction]
) -> Iterator[Condition]:
    """Yield what each `!=` constraint requires of the parameters at `point`. Raise if it excludes `point`."""
    coordinates = {symbol: sympy.sympify(value, strict=True) for symbol, value in point.items()}
    for constraint in (constraint for constraint in constraints if constraint.rel_op == "!="):
        substituted_constraint = substitute_subexpressions(constraint, coordinates)
        left, right = map(to_internal_form, substituted_constraint.args)
        if left == right or not (
            substituted_constraint.free_symbols or CompiledRelation(substituted_constraint).decide({}).holds
        ):
            raise NotApplicableError(
                f"the condition {format_text(constraint)} excludes the minimizer; minimize on each side of it"
            )
        if substituted_constraint.free_symbols:
            yield Condition(substituted_constraint)


def _name_coefficients(
    function: sympy.Expr, variables: list[sympy.Symbol], assumptions: Assumptions
) -> tuple[sympy.Expr, Assumptions, dict[sympy.Expr, sympy.Expr]]:
    """Replace each compound coefficient by a positive symbol. Return the problem and the definitions."""
    names: dict[sympy.Expr, sympy.Expr] = {}

    def visit(node: sympy.Expr) -> sympy.Expr:
        is_coefficient = get_variables(node) and get_symbols(node).isdisjoint(variables)
        if is_coefficient and node.has(sympy.log) and not node.is_Mul and assumptions.guess_sign(node) > 0:
            return names.setdefault(node, create_symbol("C", *assumptions.variables, *names.values()))
        return (
            node if not node.args or isinstance(node, BIG_OPERATORS) else rebuild(node, map(visit, node.args))
        )

    abstract_function = visit(function)
    extended_assumptions = (
        assumptions.extend(*map(require_positive, names.values())) if names else assumptions
    )
    return abstract_function, extended_assumptions, {name: node for node, name in names.items()}


def _iter_eliminations(
    function: sympy.Expr, variables: list[sympy.Symbol], assumptions: Assumptions
) -> Iterator[tuple[_Stage, ...]]:
    """Yield, for each order of the variables, the stages that have closed forms. Stop at a complete one."""
    for order in permutations(variables):
        stages: list[_Stage] = []
        for variable in order:
            problem = (stages[-1].value, _remove_variable(stages[-1])) if stages else (function, assumptions)
            if not (stage := _minimize_over_variable(problem[0], variable, problem[1])):
                break
            stages.append(stage)
        yield tuple(stages)
        if len(stages) == len(variables):
            return


def _remove_variable(stage: _Stage) -> Assumptions:
    """Return the assumptions on the other variables."""
    facts = [fact for fact in stage.assumptions.facts if stage.variable not in fact.symbols]
    other_variables = [symbol for symbol in stage.assumptions.variables if symbol != stage.variable]
    return Assumptions(facts, stage.assumptions.integers - {stage.variable}, other_variables)


def _minimize_over_variable(
    function: sympy.Expr, variable: sympy.Symbol, assumptions: Assumptions
) -> _Stage | None:
    if (
        variable in assumptions.integers
        or find_nodes(function, NONSMOOTH_FUNCTIONS, variable)
        or not assumptions.points
    ):
        return None
    stages = []
    for candidate, value in _iter_candidates(function, variable, assumptions):
        range_conditions = [
            fact.substitute({variable: candidate}) for fact in assumptions.facts if variable in fact.symbols
        ]
        conditions = tuple(fact for fact in range_conditions if not assumptions.is_plausible(fact))
        restricted_assumptions = assumptions.extend(*conditions) if conditions else assumptions
        if value.has(sympy.nan, sympy.zoo) or not all(
            evaluate_at(value, p).is_finite() for p in restricted_assumptions.typical_points
        ):
            continue
        if restricted_assumptions.typical_points and not any(
            evaluate_at(function - value, p) < 0 for p in restricted_assumptions.points
        ):
            stages.append(
                _Stage(
                    function,
                    variable,
                    restricted_assumptions,
                    candidate,
                    _simplify_value(value, restricted_assumptions),
                    conditions,
                )
            )
            if not conditions:
                return _complete_conditions(stages[-1])
    return _complete_conditions(stages[0]) if stages else None


def _complete_conditions(stage: _Stage) -> _Stage:
    """Add what the minimizer needs to be defined and in range, where samples alone suggested it."""
    assumptions, variable = stage.assumptions, stage.variable
    divisors = (s for formula in (stage.minimizer, stage.value) for s in list_divisor_symbols(formula))
    missing_conditions = [
        require_positive(symbol)
        for symbol in dict.fromkeys(divisors)
        if assumptions.is_nonnegative(symbol) and not assumptions.is_positive(symbol)
    ]
    extended_assumptions = assumptions.extend(*missing_conditions) if missing_conditions else assumptions
    for fact in assumptions.facts:
        range_condition = fact.substitute({variable: stage.minimizer})
        if variable in fact.symbols and not extended_assumptions.implies(range_condition):
            lemma = certification.create_fact_lemma(range_condition, extended_assumptions)
            missing_conditions += [] if verify.prove(lemma, timeout=_RANGE_TIMEOUT) else [range_condition]
    if not missing_conditions:
        return stage
    return replace(
        stage,
        assumptions=assumptions.extend(*missing_conditions),
        conditions=(*stage.conditions, *missing_conditions),
    )


def _get_slope_factor(function: sympy.Expr, variable: sympy.Symbol, assumptions: Assumptions) -> sympy.Expr:
    """Return the derivative without its factors of constant sign."""
    slope = ONE
    for factor in sympy.Mul.make_args(factor_formula(function.diff(variable))):
        slope *= 1 if assumptions.is_positive(factor) else -1 if assumptions.is_positive(-factor) else factor
    return slope


def _iter_candidates(
    function: sympy.Expr, variable: sympy.Symbol, assumptions: Assumptions
) -> Iterator[tuple[sympy.Expr, sympy.Expr]]:
    """Yield possible minimizers, each with the value of `function` there."""
    yield from _iter_quadratic_candidates(function, variable, assumptions)
    for point in _iter_points(function, variable, assumptions):
        yield point, substitute(function, {variable: point})


def _iter_quadratic_candidates(
    function: sympy.Expr, variable: sympy.Symbol, assumptions: Assumptions
) -> Iterator[tuple[sympy.Expr, sympy.Expr]]:
    """For a rational function with a quadratic slope, or its exponential, give the value as `p + q*root`."""
    inner_function = function.args[0] if isinstance(function, sympy.exp) else function
    numerator, denominator = sympy.together(inner_function).as_numer_denom()
    if not inner_function.is_rational_function() or variable not in get_symbols(denominator):
        return
    slope = _get_slope_factor(inner_function, variable, assumptions).as_numer_denom()[0]
    if sympy.degree(slope, variable) != 2 or 0 in (coefficients := sympy.Poly(slope, variable).all_coeffs()):
        return
    (a, b, c), root = coefficients, sympy.Dummy()
    radical = simplify_formula(sympy.sqrt(sympy.factor(b**2 - 4 * a * c)), assumptions)
    try:
        inverse = sympy.invert(
            sympy.Poly(denominator, variable, field=True), sympy.Poly(slope, variable, field=True)
        )
    except sympy.NotInvertible:
        return
    reduced_numerator = sympy.rem(numerator * inverse.as_expr(), slope, variable).xreplace(
        {variable: (root - b) / (2 * a)}
    )
    value = (
        sympy.factor(reduced_numerator.xreplace({root: ZERO}))
        + sympy.factor(reduced_numerator.diff(root)) * radical
    )
    # Of the two forms of the root, one has no spurious pole.
    forms = [(radical - b) / (2 * a)] if assumptions.is_positive(a) or assumptions.is_positive(-a) else []
    point = min(
        (simplify_formula(form, assumptions) for form in (*forms, -2 * c / (b + radical))), key=compute_size
    )
    yield point, sympy.exp(value) if inner_function is not function else value


def _iter_points(
    function: sympy.Expr, variable: sympy.Symbol, assumptions: Assumptions
) -> Iterator[sympy.Expr]:
    """Yield where the derivative turns positive, the closed ends of the range, and symmetric points."""
    derivative = function.diff(variable)
    for slope in dict.fromkeys([derivative, _get_slope_factor(function, variable, assumptions)]):
        for direction in (1, -1) if variable in get_symbols(slope) else ():
            goal = Inequality(ZERO, direction * slope)
            try:
                threshold = find_thresholds(
                    goal,
                    variable,
                    assumptions,
                    Options(Style.EXACT, defers_side_conditions=True),
                    direction=direction,
                )[0]
            except NoClosedFormError:
                continue
            if threshold.inequality and not threshold.bound.has(sympy.LambertW):
                yield threshold.internal_bound
    for fact in assumptions.facts:
        if not fact.is_strict and (line := split_linear(fact.margin, variable)):
            yield -line[1] / line[0]
    yield from _iter_simple_roots(derivative, variable, assumptions)


def _iter_simple_roots(
    function: sympy.Expr, variable: sympy.Symbol, assumptions: Assumptions
) -> Iterator[sympy.Expr]:
    """Yield the constants and reflections of a parameter at which `function` seems to vanish."""
    parameters = [symbol for symbol in get_variables(function) if symbol != variable]
    for guess in (ZERO, HALF, ONE, *(form for p in parameters for form in (p, 1 - p, -p, 1 / p))):
        values = [
            evaluate_at(substitute(function, {variable: guess}), point)
            for point in assumptions.typical_points
        ]
        if all(value.is_finite() and abs(value) < 1e-40 for value in values):
            yield guess


def _simplify_value(value: sympy.Expr, assumptions: Assumptions) -> sympy.Expr:
    """Return the shortest of several forms. Radicals are multiplied out, so that equal terms combine."""
    expanded_value = _distribute_powers(value, assumptions)
    forms = [
        expanded_value,
        value,
        factor_formula(value.rewrite(sympy.log) if value.has(kl) else expanded_value),
    ]
    if value.has(kl):
        forms.append(factor_formula(combine_logarithms(forms[-1], assumptions)))
    simplified_forms = (simplify_formula(form, assumptions) for form in forms)
    return min(simplified_forms, key=lambda form: compute_size(form) + 20 * form.has(kl))


def _distribute_powers(node: sympy.Expr, assumptions: Assumptions) -> sympy.Expr:
    """Distribute each power over the positive factors of its base, and add the exponents of equal bases."""
    if not node.args:
        return node
    node = rebuild(node, (_distribute_powers(argument, assumptions) for argument in node.args))
    if node.is_Add:
        return expand_products(node)
    exponents: dict[sympy.Expr, sympy.Expr] = defaultdict(lambda: ZERO)
    for factor in sympy.Mul.make_args(node):
        base, exponent = factor.as_base_exp()
        parts = [part.as_base_exp() for part in sympy.Mul.make_args(base)]
        for inner_base, power in (
            parts if all(assumptions.is_positive(b) for b, _ in parts) else [(base, ONE)]
        ):
            exponents[inner_base] += power * exponent
    return sympy.Mul(
        *(
            base ** sympy.cancel(e) if not e.has(sympy.log, sympy.exp) else base**e
            for base, e in exponents.items()
        )
    )


def _exclude_poles(function: sympy.Expr, assumptions: Assumptions) -> list[str]:
    """Return conditions for the divisors that change sign. The minimum is over the points where none is 0."""
    divisors = (to_internal_form(e) for e, relation in list_domain_conditions(function) if relation == "!=")
    bases = dict.fromkeys(
        factor.as_base_exp()[0] for divisor in divisors for factor in sympy.Mul.make_args(divisor)
    )
    poles = (
        b for b in bases if not any(assumptions.is_plausible(require_positive(sign * b)) for sign in (1, -1))
    )
    return [f"{format_formula(pole)} != 0" for pole in poles]


def _create_hints(
    stages: Sequence[_Stage], definitions: Mapping[sympy.Expr, sympy.Expr], assumptions: Assumptions
) -> list[Hint]:
    """Return the hints that show each stage for the named coefficients, and chain the stages."""
    results = (substitute(f, definitions) for stage in stages[-1:] for f in (stage.minimizer, stage.value))
    hints = _establish_signs([*definitions.values(), *_list_restricted_parts(*results)], assumptions)
    for stage in stages:
        formulas = (stage.function, stage.minimizer, *(c.margin for c in stage.conditions))
        names = set(get_variables(*formulas)) & definitions.keys()
        hints.append(
            verify.use(
                _create_stage_lemma(stage), **{name.name: format_formula(definitions[name]) for name in names}
            )
        )
        if stage is not stages[0]:
            values = (substitute(f, definitions) for f in (stage.value, stage.function, stages[0].function))
            lemma = lemmas.create_transitivity(False, False).to_prover_lemma()
            hints.append(verify.use(lemma, **dict(zip("abc", map(format_formula, values), strict=True))))
    return hints


def _create_attainment_hints(attained: sympy.Expr, value: sympy.Expr, substitution: list[Hint]) -> list[Hint]:
    if not (substitution and isinstance(attained, sympy.exp) and isinstance(value, sympy.exp)):
        return substitution
    a, b = format_text(attained.args[0], unevaluated=True), format_formula(value.args[0])
    return [
        verify.have(f"{a} <= {b}", by=substitution),
        verify.use(lemmas.EXP_MONOTONICITY.to_prover_lemma(), a=a, b=b),
    ]


def _list_restricted_parts(*formulas: sympy.Expr) -> list[sympy.Expr]:
    return [part for formula in formulas for part, _ in list_domain_conditions(formula)]


def _establish_signs(parts: Iterable[sympy.Expr], assumptions: Assumptions) -> list[Hint]:
    positive_parts = dict.fromkeys(
        part for part in parts if not part.is_Symbol and assumptions.is_positive(part)
    )
    return [
        verify.use(certification.create_fact_lemma(require_positive(part), assumptions))
        for part in positive_parts
    ]


def _create_stage_lemma(stage: _Stage) -> verify.Lemma:
    """State that the function is least at the minimizer, on either side of which it is monotone."""
    name, minimizer, assumptions = stage.variable.name, format_formula(stage.minimizer), stage.assumptions
    hints = _establish_signs(_list_restricted_parts(stage.minimizer, stage.value), assumptions)
    claim, poles = Inequality(stage.value, stage.function), _exclude_poles(stage.function, assumptions)
    if poles:
        numerator, denominator = stage.function.as_numer_denom()
        cleared_inequality = Inequality(stage.value * denominator, numerator)
        cases = _split_at_stationary_points(cleared_inequality.margin, stage)
        hints.append(verify.use(certification.create_lemma(cleared_inequality, (), assumptions, cases)))
    elif isinstance(stage.function, sympy.exp) and isinstance(stage.value, sympy.exp):
        inner_stage = replace(stage, function=stage.function.args[0], value=stage.value.args[0])
        values = {"a": format_formula(inner_stage.value), "b": format_formula(inner_stage.function)}
        hints += [
            verify.use(_create_stage_lemma(inner_stage)),
            verify.use(lemmas.EXP_MONOTONICITY.to_prover_lemma(), **values),
        ]
    else:
        hints += [
            *_eliminate_radical(stage, {}),
            verify.split(f"{name} >= {minimizer}"),
            verify.monotone(name, minimizer),
        ]
    return certification.create_lemma(claim, (), assumptions, hints, poles)


def _split_at_stationary_points(margin: sympy.Expr, stage: _Stage) -> list[Hint]:
    """Between stationary points the margin is monotone, so each interval starts from an end where it is 0."""
    name, (sample, *_) = stage.variable.name, stage.assumptions.typical_points
    points = sorted(
        {
            stage.minimizer,
            *_iter_simple_roots(margin.diff(stage.variable), stage.variable, stage.assumptions),
        },
        key=lambda point: evaluate_at(point, sample).mid(),
    )
    zeros = {stage.minimizer, *_iter_simple_roots(margin, stage.variable, stage.assumptions)}

    def create_hints(index: int) -> list[Hint]:
        ends = points[max(index - 1, 0) : index + 1]
        interval_hints = [verify.monotone(name, format_formula(end)) for end in ends if end in zeros][:1]
        if index == len(points):
            return interval_hints
        return [
            verify.split(
                f"{name} <= {format_formula(points[index])}",
                then=interval_hints,
                otherwise=create_hints(index + 1),
            )
        ]

    return create_hints(0)


def _eliminate_radical(stage: _Stage, definitions: Mapping[sympy.Expr, sympy.Expr]) -> list[Hint]:
    """Make a square root in a divisor of the minimizer a variable, so that the claim becomes rational."""
    divisors = [e for e, relation in list_domain_conditions(stage.minimizer) if relation == "!=" and e.is_Add]
    for term in (term for divisor in divisors for term in divisor.args):
        radicand = sympy.Mul(*(f.base for f in sympy.Mul.make_args(term) if f.is_Pow and f.exp == HALF))
        radicand = substitute(radicand, definitions)
        root = create_symbol("s", *stage.assumptions.variables)
        for parameter in get_variables(radicand):
            if line := split_linear(radicand, parameter):
                return [verify.substitute(**{parameter.name: format_formula((root**2 - line[1]) / line[0])})]
    return []
