"""How many claims pacbounds, z3 and sympy decide: `python -m tests.benchmarks.prover [SECONDS [SET ...]]`.

Each tool gets the same CPU time for each claim, in a process of its own. Each claim in `external_claims`, the
default set, names its `source`.
"""

import signal
import statistics
import sys
import time
from collections import Counter
from functools import reduce

import sympy
import z3
from sympy.calculus.util import minimum

from pacbounds.formula.parse import parse_relations, to_canonical_form
from pacbounds.verify.claims import build_statement
from pacbounds.verify.prover import SEARCH_TIME_FRACTION, decide_statement
from pacbounds.verify.timeout import WorkerStoppedError, run_with_timeout
from tests.verify import oracle

MAX_SLOWDOWN = 30
CLAIM_SETS = ["external_claims"]


def run_pacbounds(case, seconds):
    statement = build_statement(case["claim"], case["where"], case["integers"])
    return decide_statement(statement, (), seconds * SEARCH_TIME_FRACTION, time.process_time).status


def _parse_case(case):
    return [to_canonical_form(r) for text in (case["claim"], *case["where"]) for r in parse_relations(text)]


class _Z3Translator:
    """Formulas as z3 terms. It has powers but no logarithm, so ln x is a new variable y with e^y = x."""

    def __init__(self, integers):
        self.integers, self.definitions = integers, []
        self.euler, self.pi = (
            z3.parse_smt2_string(f"(assert (> {name} 0.0))")[0].arg(0) for name in ("euler", "pi")
        )

    def __call__(self, node):
        if node.is_Rational:
            return z3.RealVal(str(node))
        if node.is_Symbol:
            return z3.ToReal(z3.Int(node.name)) if node.name in self.integers else z3.Real(node.name)
        if node in (sympy.E, sympy.pi, sympy.true, sympy.false):
            return {sympy.E: self.euler, sympy.pi: self.pi}.get(node, z3.BoolVal(node is sympy.true))
        u, *rest = map(self, node.args)
        if node.is_Pow and node.exp.is_Integer:
            product = reduce(lambda a, b: a * b, [u] * abs(int(node.exp)))
            return product if node.exp > 0 else 1 / product
        if isinstance(node, sympy.log):
            name = z3.Real(str(node))
            self.definitions.append(self.euler**name == u)
            return name
        binary = {
            "Add": lambda a, b: a + b, "Mul": lambda a, b: a * b, "Pow": lambda a, b: a**b,
            "Max": lambda a, b: z3.If(a > b, a, b), "Min": lambda a, b: z3.If(a < b, a, b),
            "LessThan": lambda a, b: a <= b, "StrictLessThan": lambda a, b: a < b,
            "GreaterThan": lambda a, b: a >= b, "StrictGreaterThan": lambda a, b: a > b,
            "Equality": lambda a, b: a == b, "Unequality": lambda a, b: a != b,
        }  # fmt: skip
        unary_functions = {
            "exp": lambda a: self.euler**a,
            "Abs": z3.Abs,
            "floor": lambda a: z3.ToReal(z3.ToInt(a)),
        }
        unary_functions["ceiling"] = lambda a: -unary_functions["floor"](-a)
        kind = type(node).__name__
        return reduce(binary[kind], rest, u) if rest else unary_functions[kind](u)


def run_z3(case, seconds):
    translate = _Z3Translator(case["integers"])
    claim, *where = (translate(relation.doit().rewrite(sympy.log)) for relation in _parse_case(case))
    solver = z3.Solver()
    solver.add(z3.Not(claim), *where, *translate.definitions)
    return {"unsat": "proved", "sat": "refuted"}.get(str(solver.check()), "unknown")


def run_sympy(case, seconds):
    """Its own evaluation, then `minimum` over the domain, which takes one variable."""
    claim, *where = (relation.doit() for relation in _parse_case(case))
    if claim in (sympy.true, sympy.false):
        return "proved" if claim else "refuted"
    (symbol,) = claim.free_symbols
    x = sympy.Symbol("x", real=True)
    domain = sympy.Intersection(sympy.Reals, *(condition.subs(symbol, x).as_set() for condition in where))
    difference = (claim.gts - claim.lts).subs(symbol, x)
    least_value = minimum(difference, x, domain)
    if least_value > 0 or (least_value == 0 and claim.rel_op in {"<=", ">="}):
        return "proved"
    return "refuted" if least_value < 0 and not case["integers"] else "unknown"


def measure_tool(tool, case, seconds):
    def run_timed():
        # The signal's default action ends the process.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        start = time.process_time()
        try:
            return tool(case, seconds), time.process_time() - start
        except Exception:
            # The other tools raise on claims that they do not support.
            return "unknown", seconds

    try:
        return run_with_timeout(MAX_SLOWDOWN * seconds, run_timed)
    except WorkerStoppedError:
        return "unknown", seconds


def iter_groups(sets):
    """Yield each set's name and claims. The olympiad problems are a group of their own."""
    for name in sets:
        cases = oracle.load_claims(name)
        yield name, [case for case in cases if case.get("family") != "competition"]
        if olympiad := [case for case in cases if case.get("family") == "competition"]:
            yield f"{name}, olympiad", olympiad


def main(seconds="12", *sets):
    print(f"| claims | tool, {seconds} s each | decided | wrong | median CPU s, where decided |")
    print("|---" * 5 + "|")
    for name, cases in iter_groups(sets or CLAIM_SETS):
        for label, tool in {
            "pacbounds": run_pacbounds,
            f"z3 {z3.get_version_string()}": run_z3,
            f"sympy {sympy.__version__}": run_sympy,
        }.items():
            counts, times = Counter(), []
            for case in cases:
                status, cpu_seconds = measure_tool(tool, case, float(seconds))
                if tool is not run_pacbounds and case["truth"] == "undefined":
                    # The other tools have no verdict for an undefined claim, so no answer counts as wrong.
                    status = "undefined" if status == "refuted" else "unknown"
                is_correct = status == oracle.STATUS_BY_TRUTH[case["truth"]]
                counts["right" if is_correct else "unknown" if status == "unknown" else "wrong"] += 1
                if is_correct:
                    times.append(cpu_seconds)
            median = f"{statistics.median(times):.3f}" if times else ""
            print(
                f"| {name} ({len(cases)}) | {label} | {counts['right']} | {counts['wrong']} | {median} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
