"""Commands on a user's own formulas."""

from pathlib import Path
from typing import Annotated

import typer

from pacbounds.cli import options as o
from pacbounds.cli.output import ExitCode, JsonFlag, LatexFlag, StandaloneFlag, print_json, print_result
lazy from pacbounds import questions, symbolic
lazy from pacbounds.formula.latex import latex
lazy from pacbounds.rendering.latex import build_standalone_latex

Formula = Annotated[str, typer.Argument(metavar="FORMULA")]


Where = Annotated[list[str] | None, typer.Option(help='A condition, such as "0 < eps < 1". May be repeated.')]
Integers = Annotated[
    list[str] | None, typer.Option("--integers", "--integer", help="Integer variables, such as n,k.")
]
Limits = Annotated[
    list[str] | None,
    typer.Option("--limit", metavar="NAME=0|oo", help="A limit of the order. May be repeated."),
]
Timeout = Annotated[float, typer.Option(help="Seconds for each proof.")]


def run_derive(
    tail: Annotated[
        str,
        typer.Argument(
            metavar="BOUND", help="An inequality; or a tail in m, eps and tau(...), or a theorem."
        ),
    ],
    values: o.Assignments = None,
    unknown: Annotated[str | None, typer.Option("--for", help="The unknown. By default m.")] = None,
    where: Where = None,
    integers: Integers = None,
    goal: Annotated[str, typer.Option(help="sufficient or necessary.")] = "sufficient",
    limits: Limits = None,
    growth: Annotated[
        str | None, typer.Option(help="A formula in m, or a class. Sauer's bound by default.")
    ] = None,
    share: Annotated[
        str, typer.Option(help="The fraction of the exponent that bounds the logarithm.")
    ] = "1/2",
    save: Annotated[
        Path | None, typer.Option(help="Write the certificate of the proof to this file.")
    ] = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """Derive and prove a closed form for one unknown. With NAME=VALUE, compare it with the true threshold."""
    derivation = questions.derive(
        tail,
        growth,
        unknown=unknown,
        where=where or (),
        integers=integers or (),
        goal=goal,
        values=_parse_values(values),
        limits=_parse_values(limits),
        share=share,
    )
    if save:
        derivation.prove().save(save)
    print_result(derivation, as_json=as_json, latex=latex, standalone=standalone)


def _parse_values(assignments: list[str] | None) -> dict[str, str] | None:
    values = o.parse_assignments(assignments)
    return {
        name: value if isinstance(value, str) else ",".join(value) for name, value in values.items()
    } or None


def run_eval(
    formula: Formula,
    values: o.Assignments = None,
    digits: o.Digits = None,
    down: Annotated[bool, typer.Option("--down", help="Round down, not up.")] = False,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """A formula's exact or certified value."""
    answer = questions.evaluate(formula, digits=digits, down=down, **o.parse_assignments(values, ("down",)))
    print_result(answer, as_json=as_json, latex=latex, standalone=standalone)


def run_solve(
    equation: Annotated[str, typer.Argument(metavar="EQUATION")],
    values: o.Assignments = None,
    unknown: Annotated[str, typer.Option("--for", help="The unknown.")] = "m",
    where: Where = None,
    integers: Integers = None,
    digits: o.Digits = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """The largest root of an equation, or the last threshold of an inequality."""
    answer = symbolic.solve(
        equation,
        unknown,
        where=where or (),
        integers=integers or (),
        values=_parse_values(values),
        digits=digits,
    )
    print_result(answer, as_json=as_json, latex=latex, standalone=standalone)


def run_minimize(
    formula: Formula,
    over: Annotated[list[str], typer.Option(help="A variable to minimize over. May be repeated.")],
    values: o.Assignments = None,
    where: Where = None,
    integers: Integers = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """The minimum of a formula over free parameters."""
    minimum = symbolic.minimize(
        formula, ",".join(over), where=where or (), integers=integers or (), values=_parse_values(values)
    )
    print_result(minimum, as_json=as_json, latex=latex, standalone=standalone)


def run_best_constant(
    inequality: Annotated[str, typer.Argument(metavar="INEQUALITY")],
    constant: Annotated[str, typer.Option("--for", help="The constant.")] = "c",
    where: Where = None,
    integers: Integers = None,
    digits: Annotated[int, typer.Option(help="Significant digits in which the two ends agree.")] = 5,
    timeout: Timeout = 30,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """The best constant in an inequality, between a proved and a refuted value."""
    best_constant = symbolic.find_best_constant(
        inequality, constant, where=where or (), integers=integers or (), digits=digits, timeout=timeout
    )
    print_result(best_constant, as_json=as_json, latex=latex, standalone=standalone)


def run_compare_formulas(
    first: Annotated[str, typer.Argument(metavar="FIRST")],
    second: Annotated[str, typer.Argument(metavar="SECOND")],
    unknown: Annotated[
        str | None, typer.Option("--for", help="The variable in which to find crossings.")
    ] = None,
    where: Where = None,
    integers: Integers = None,
    timeout: Timeout = 30,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> ExitCode:
    """Which of two formulas is smaller, and where they cross."""
    comparison = symbolic.compare_formulas(
        first, second, where=where or (), integers=integers or (), unknown=unknown, timeout=timeout
    )
    print_result(comparison, as_json=as_json, latex=latex, standalone=standalone)
    return (
        ExitCode.ANSWERED
        if comparison.smaller or len(comparison.regions) > 1 or comparison.regions[0].verdict
        else ExitCode.UNKNOWN
    )


def run_order(
    formula: Formula,
    limits: Limits = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """A formula's order of growth, with its limits and its proof status."""
    order = questions.find_order(formula, _parse_values(limits))
    print_result(order, as_json=as_json, latex=latex, standalone=standalone)


def run_structural_risk(
    classes: Annotated[list[str], typer.Argument(metavar="CLASS...")],
    mistakes: Annotated[str, typer.Option(help="The training mistakes in each class, such as 40,12,3.")],
    samples: o.Samples = None,
    delta: o.Delta = None,
    weights: Annotated[
        str | None, typer.Option(help="Each class's share of delta, such as 1/2,1/4,1/4.")
    ] = None,
    theorem: o.TheoremName = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """Select the class with the least risk bound, under a weighted union bound."""
    result = questions.minimize_structural_risk(
        classes,
        samples=samples,
        mistakes=mistakes.split(","),
        delta=delta,
        weights=None if weights is None else weights.split(","),
        theorem=theorem,
    )
    print_result(result, as_json=as_json, latex=latex, standalone=standalone)


def run_latex(formula: Formula, as_json: JsonFlag = False, standalone: StandaloneFlag = False) -> None:
    """A formula or an inequality in LaTeX."""
    source = build_standalone_latex(rf"\[ {latex(formula)} \]") if standalone else latex(formula)
    if as_json:
        print_json({"value": source})
    else:
        print(source)


COMMANDS = {
    "derive": run_derive,
    "eval": run_eval,
    "solve": run_solve,
    "minimize": run_minimize,
    "best-constant": run_best_constant,
    "compare-formulas": run_compare_formulas,
    "order": run_order,
    "structural-risk": run_structural_risk,
    "latex": run_latex,
}
for _command in COMMANDS.values():
    _command.takes_formula = True  # type: ignore[attr-defined]
