"""The test claims, and their values by mpmath. Nothing here uses pacbounds."""

import ast
import json
import operator
from pathlib import Path

import mpmath
from mpmath import mpf

STATUS_BY_TRUTH = {True: "proved", False: "refuted", "undefined": "undefined"}
TOLERANCE = mpf(10) ** -250


def load_claims(name):
    return json.loads((Path(__file__).parent / "data" / f"{name}.json").read_text())


def _check_real(value):
    if not isinstance(value, mpf) or not mpmath.isfinite(value):
        raise ArithmeticError("no real value")
    return value


def _to_integer(value, minimum=-mpmath.inf):
    if value < minimum or value != int(value):
        raise ArithmeticError("not an integer in range")
    return int(value)


def _add_values(left, right):
    """Add two numbers, and treat cancellation to the last digits as zero."""
    return mpf(0) if abs(left + right) < TOLERANCE * abs(left) else left + right


def _compute_exp(value):
    if abs(value) > 1e300:
        raise MemoryError("too large for this oracle")
    return mpmath.exp(value)


def _compute_power(base, exponent):
    if abs(exponent) > 1e300:
        raise MemoryError("too large for this oracle")
    return base**exponent


_FUNCTIONS = {
    "log": mpmath.log, "ln": mpmath.log, "exp": _compute_exp, "sqrt": mpmath.sqrt, "abs": abs,
    "max": max, "min": min,
    "floor": mpmath.floor, "ceiling": mpmath.ceil, "factorial": lambda n: mpmath.factorial(_to_integer(n, 0)),
    "binomial": lambda n, k: mpmath.binomial(_to_integer(n, 0), _to_integer(k)),
    "log2": lambda x: mpmath.log(x, 2), "ceil": mpmath.ceil, "tanh": mpmath.tanh, "atan": mpmath.atan,
    "sin": mpmath.sin, "cos": mpmath.cos, "tan": mpmath.tan, "asin": mpmath.asin, "acos": mpmath.acos,
    "sinh": mpmath.sinh, "cosh": mpmath.cosh, "erf": mpmath.erf, "erfc": mpmath.erfc, "gamma": mpmath.gamma,
    "LambertW": lambda x, branch=0: mpmath.lambertw(x, int(branch)),
    "kl": lambda p, q: sum(a * mpmath.log(a / b) for a, b in ((p, q), (1 - p, 1 - q)) if a),
    "Phi": lambda d, m: mpmath.fsum(mpmath.binomial(_to_integer(m, 0), i) for i in range(_to_integer(d) + 1)),
}  # fmt: skip
_OPERATORS = {
    ast.Add: _add_values,
    ast.Sub: lambda a, b: _add_values(a, -b),
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: _compute_power,
}


def _evaluate_node(node, point):
    match node:
        case ast.Constant(value=number):
            return mpf(str(number))
        case ast.Name(id=name):
            return point[name] if name in point else +{"e": mpmath.e, "pi": mpmath.pi}[name]
        case ast.UnaryOp(operand=operand):
            return -_evaluate_node(operand, point)
        case ast.BinOp(left=left, op=op, right=right):
            return _check_real(
                _OPERATORS[type(op)](_evaluate_node(left, point), _evaluate_node(right, point))
            )
        case ast.Call(func=ast.Name(id="Sum"), args=[body, ast.Tuple(elts=[index, first, last])]):
            start = _to_integer(_evaluate_node(first, point))
            indices = range(start, _to_integer(_evaluate_node(last, point), start - 1) + 1)
            return sum((_evaluate_node(body, point | {index.id: mpf(i)}) for i in indices), mpf(0))
    return _check_real(_FUNCTIONS[node.func.id](*(_evaluate_node(argument, point) for argument in node.args)))


@mpmath.workdps(300)
def evaluate(text, point=None):
    exact_values = {name: evaluate(str(number)) for name, number in (point or {}).items()}
    return _evaluate_node(ast.parse(text.replace("^", "**"), mode="eval").body, exact_values)


@mpmath.workdps(300)
def decide_relation(relation, point):
    """True, False or "undefined". Sides that agree to 250 digits count as equal."""
    tree = ast.parse(relation.replace("^", "**"), mode="eval").body
    try:
        sides = [evaluate(ast.unparse(side), point) for side in (tree.left, *tree.comparators)]
    except ArithmeticError:
        return "undefined"
    return all(map(_compare_values, sides[:-1], tree.ops, sides[1:], strict=True))


def _compare_values(left, op, right):
    sign = 0 if abs(left - right) <= TOLERANCE * max(abs(left), abs(right)) else mpmath.sign(left - right)
    outcomes = {ast.Lt: sign < 0, ast.LtE: sign <= 0, ast.Gt: sign > 0, ast.GtE: sign >= 0}
    return (outcomes | {ast.Eq: sign == 0, ast.NotEq: sign != 0})[type(op)]


def satisfies_conditions(case, point):
    has_integer_values = all(evaluate(str(point[name])) % 1 == 0 for name in case["integers"])
    return has_integer_values and all(
        decide_relation(condition, point) is True for condition in case["where"]
    )
