import shlex

import pytest


@pytest.mark.parametrize(
    ("command", "key", "expected"),
    [
        ('derive "x >= a*ln(x)" --for x --where "a > e"', "relation", "x >= a*ln(2*a*ln(a))"),
        ('solve "x^2 >= a" a=10 --for x --integers x', "value", 4),
        ('minimize "x + a^2/x" --over x --where "x > 0, a > 0"', "value", "2*a"),
        ('best-constant "ln(x) <= c*x" --where "x > 0" --timeout 300', "upper", "exp(-1)"),
        ('compare-formulas "ln(x)" "x" --where "x > 0" --timeout 300', "smaller", "first"),
        ('order "d*ln(m) + m" --limit m=oo', "limits", {"m": "oo"}),
        ('structural-risk "finite(2)" "finite(99)" --samples 100 --mistakes 30,1 --delta 0.05', "index", 1),
    ],
)
def test_command_prints_json_and_latex(cli, command, key, expected):
    run = cli(*shlex.split(command), "--json")
    assert (run.status, run.json()[key]) == (0, expected)
    assert "$" in (latex := cli(*shlex.split(command), "--latex").out) or "\\" in latex
