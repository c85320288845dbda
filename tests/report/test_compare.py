import csv
import io
import math

import numpy as np
import pytest

import pacbounds as pb


def test_rows_are_sorted_and_inapplicable_rows_have_reasons():
    table = pb.compare("phi_net(200)", error="1/4", train_error="1/8", delta="8*exp(-300)")
    values = [row.value for row in table if row.answer]
    assert values == sorted(values) and values[0] == 31_090 and table["ghost_moment"].value == 31_801
    assert table["holden_phi_net"].value == 124_212
    assert "train_error = 0" in table["vc_consistent"].reason
    assert all(row.answer or row.reason for row in table)


def test_csv_keeps_a_name_as_text():
    custom_theorem = pb.tail_bound("2*exp(-2*eps^2*m)", event="gap", name='=HYPERLINK("x"),1')
    rows = list(
        csv.reader(
            io.StringIO(pb.compare("finite(1)", gap=0.05, delta=0.03, theorems=[custom_theorem]).csv())
        )
    )
    assert rows == [["theorem", "value", "remark"], ['\'=HYPERLINK("x"),1', "840", ""]]


def test_plot_contains_bound_values_and_marks_vacuous_region():
    (axes,) = (
        pb.compare("vc(50)", samples=10_000, delta=0.05, theorems=["vc_uniform", "devroye"])
        .plot(values=[100, 10_000])
        .axes
    )
    curves = {line.get_label(): line.get_ydata() for line in axes.lines}
    assert curves["vc_uniform"][1] == pytest.approx(0.529921, abs=1e-6) and curves["vc_uniform"][0] > 1
    assert [label.get_text() for label in axes.texts] == ["vacuous"]


def test_default_plot_has_distinct_curves_and_omits_opt_in_theorems():
    (axes,) = pb.compare("vc(50)", samples=10_000, mistakes=0, delta=0.05).plot(values=[5000, 10_000]).axes
    curves = {line.get_label(): line.get_ydata()[1] for line in axes.lines}
    assert len(curves) == 7 and "ghost_binomial" in curves and "hypergeometric" not in curves
    assert min(np.diff(np.log(list(curves.values())))) > math.log(1.2)


def test_ratio_of_two_theorems():
    (axes,) = pb.plot(
        "baum_haussler", "holden_phi_net", ratio=True, W=500, N=range(2, 6), eps=[0.25, 0.125]
    ).axes
    np.testing.assert_allclose(
        axes.lines[0].get_ydata(), [math.log(128 * n) / math.log(128) for n in range(2, 6)], rtol=1e-5
    )


def test_curve_has_a_gap_where_a_condition_fails():
    (line,) = pb.plot("holden_phi_net", W=range(2, 6), eps=0.25).axes[0].lines
    assert list(np.isnan(line.get_ydata())) == [True, True, False, False]


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_files_from_the_command_line(cli, tmp_path, suffix, start):
    path = tmp_path / f"out.{suffix}"
    theorems = ["--theorem", "vc_consistent,ghost_moment", "--ratio"]
    run = cli(
        "compare",
        "phi_net(W)",
        "--error",
        0.1,
        "--delta",
        0.05,
        *theorems,
        "--over",
        "W=10..200",
        "--plot",
        path,
        "--json",
    )
    assert path.read_bytes().startswith(start)
    assert run.json()["rows"][0] == {
        "theorem": "ghost_moment",
        "value": 9390,
        "vacuous": False,
        "reason": None,
    }


def test_learner_specific_row_requires_learner_argument():
    question = {"error": 0.1, "delta": 0.05, "theorems": ["max_margin", "ghost_binomial"]}
    assert 'learner="max-margin"' in pb.compare("polynomial(1, 2)", **question)["max_margin"].reason
    assert pb.compare("polynomial(1, 2)", **question, learner="max-margin")[0].theorem == "max_margin"


def test_every_risk_format_includes_observed_count_note():
    table = pb.compare("vc(5)", samples=500, mistakes=9, delta=0.05, theorems=["devroye", "ghost_moment"])
    for text in (str(table), table.csv(), table.latex(), table._repr_markdown_(), str(table.to_json())):
        assert "before the mistakes were counted" in text


def test_theorems_for_other_kinds_of_class_are_counted_unless_named():
    table = pb.compare("vc(5)", error=0.1, delta=0.05)
    assert "occam" not in str(table) and "theorems for other kinds of class" in str(table)
    assert "finite class" in table["occam"].reason and "occam" in table.csv()
    assert "occam is for a finite class" in str(
        pb.compare("vc(5)", error=0.1, delta=0.05, theorems=["occam"])
    )
