"""Closed forms by pacbounds and by sympy: `python -m tests.benchmarks.derivations [SET ...]`.

sympy gets positive symbols, 10 s for each equation, and the credit of its best root. Times are CPU seconds.
"""

import os
import statistics
import sys
from collections import Counter

import sympy

import pacbounds as pb
from pacbounds.verify.timeout import WorkerStoppedError, run_with_timeout
from tests.symbolic.cases import compute_ratios, derive_case, load_cases, parse_margin, solve_case

CASE_SETS = ["published_bounds", "model_labelled_bounds"]
SYMPY_TIMEOUT = 10
TOLERANCE = 1e-7


def get_cpu_time():
    return sum(os.times()[:4])


def run_sympy(case):
    margin = parse_margin(case["inequality"])
    symbols = {symbol.name: sympy.Symbol(symbol.name, positive=True) for symbol in margin.free_symbols}
    equation = margin.xreplace({sympy.Symbol(name): symbol for name, symbol in symbols.items()})
    point = case["points"][0]
    values = {symbols[name]: sympy.Rational(value) for name, value in point["values"].items()}
    try:
        roots = [
            complex(root.xreplace(values).evalf()) for root in sympy.solve(equation, symbols[case["unknown"]])
        ]
    except NotImplementedError, TypeError, ValueError:
        return "no form"
    is_right = any(abs(root / float(point["threshold"]) - 1) < TOLERANCE for root in roots)
    return "right" if is_right else "wrong root" if roots else "no form"


def measure_case(case, counts, samples):
    try:
        counts["certified numbers"] += all(solve_case(case, point) for point in case["points"])
    except pb.PacboundsError as error:
        print(f"  {case['name']}: {error}")
    start = get_cpu_time()
    try:
        derived_result = derive_case(case)
    except pb.NotApplicableError as error:
        print(f"  {case['name']}: {error}")
        return
    samples["seconds to derive"].append(get_cpu_time() - start)
    counts["forms"] += 1
    counts["with added conditions"] += bool(derived_result.conditions)
    counts["invalid"] += any(
        min(compute_ratios(case, form.value)) < 1 - TOLERANCE for form in derived_result.forms
    )
    samples["ratio"] += compute_ratios(case, derived_result.value)
    start = get_cpu_time()
    verdict = derived_result.prove()
    samples["seconds to prove"].append(get_cpu_time() - start)
    counts["proved"] += bool(verdict)
    if not verdict:
        print(f"  {case['name']}: {verdict.reason}")


def main(*names):
    for name in names or CASE_SETS:
        cases, counts, outcomes = load_cases(name), Counter(), Counter()
        samples = {"ratio": [], "seconds to derive": [], "seconds to prove": []}
        for case in cases:
            measure_case(case, counts, samples)
            try:
                outcomes[run_with_timeout(SYMPY_TIMEOUT, lambda case=case: run_sympy(case))] += 1
            except WorkerStoppedError:
                outcomes["timeout"] += 1
        print(f"{name}: {len(cases)} inequalities")
        print("  pacbounds:", ", ".join(f"{count} {label}" for label, count in counts.items()))
        print(
            "  median:",
            ", ".join(f"{label} {statistics.median(values):.3f}" for label, values in samples.items()),
        )
        print("  sympy:", ", ".join(f"{count} {label}" for label, count in outcomes.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
