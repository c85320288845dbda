import numpy as np
import pytest

import pacbounds as pb

DIAMOND_CSV = "x,y,side\n0,1,in\n1,0,out\n2,1,in\n1,2,out\n"
HEXAGON_CSV = "1,0\n1/2,sqrt(3)/2\n-1/2,√3/2\n-1,0\n-0.5,-sqrt(3)/2\n1/2,−3^(1/2)/2\n"


@pytest.fixture
def run_shatter(cli, tmp_path):
    def write_and_run(text, *options):
        (tmp_path / "points.csv").write_text(text, encoding="utf-8")
        return cli("shatter", tmp_path / "points.csv", *options)

    return write_and_run


def test_rectangles_shatter_a_diamond_and_squares_do_not(run_shatter):
    boxes = run_shatter(DIAMOND_CSV, "--class", "boxes(2)", "--json").json()
    assert (boxes["value"], boxes["shattered"], boxes["failing"]) == (16, True, None)
    squares = run_shatter(DIAMOND_CSV, "--class", "squares", "--json").json()
    assert (squares["value"], squares["growth_bound"], len(squares["largest_shattered"])) == (14, 15, 3)
    assert squares["failing"]["labels"] in ([1, -1, 1, -1], [-1, 1, -1, 1])


def test_labels_option_prints_a_witness_or_exits_with_status_1(run_shatter):
    witness_result = run_shatter(DIAMOND_CSV, "--class", "boxes(2)", "--labels", "side")
    assert witness_result.status == 0 and "0.5 < y < 1.5" in witness_result.out
    assert run_shatter(DIAMOND_CSV, "--class", "squares", "--labels", "side").status == 1


@pytest.mark.parametrize("header", ["", "x,y\n"])
@pytest.mark.parametrize("options", [("--degree", 2), ("--class", "polynomial(2, 2)")])
def test_regular_hexagon_has_62_quadratic_dichotomies(run_shatter, header, options):
    content = run_shatter(header + HEXAGON_CSV, *options, "--json").json()
    assert (content["value"], content["points"], content["rounding_sensitive"]) == (62, 6, False)


def test_regular_heptagon_lies_on_a_circle(run_shatter):
    heptagon = "".join(f"cos({2 * k}*pi/7),sin({2 * k}*π/7)\n" for k in range(7))
    # A disc cuts off an arc of the 7 points, or all, or none.
    assert run_shatter(heptagon, "--class", "balls(2)", "--json").json()["value"] == 7 * 6 + 2


def test_row_and_column_of_formulas_are_data(run_shatter):
    content = run_shatter("sqrt(2),sqrt(3)\n1,sqrt(5)\n2,sqrt(7)\n", "--json").json()
    assert (content["points"], content["columns"]) == (3, ["column 1", "column 2"])


def test_near_tie_of_rounded_coordinates_is_reported(run_shatter):
    assert "last digits" in run_shatter("0.5,0.86602540\n1.5,0.86602541\n", "--class", "boxes(2)").out
    assert "last digits" not in run_shatter("0.5,0.86602540\n1.5,0.12345678\n", "--class", "boxes(2)").out


def test_degree_and_function_options_configure_the_class(run_shatter):
    assert run_shatter(DIAMOND_CSV, "--class", "phi_net(6)", "--degree", 2, "--json").json()["value"] == 16
    options = "--class", "boolean(thresholds, thresholds)", "--function", "xor", "--json"
    assert run_shatter("x\n1\n2\n3\n", *options).json()["value"] == 7


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (DIAMOND_CSV, ["--class", "boxs(2)"], "boxes"),
        (DIAMOND_CSV, ["--class", "boxes(2)", "--degree", 2], "goes with phi_net"),
        (DIAMOND_CSV, ["--class", "boxes(2)", "--hypotheses"], "cannot be used with --hypotheses"),
        (DIAMOND_CSV, ["--function", "and"], "--function goes with"),
        ("x,y\n0,0\n1,sqrt(3\n", [], "line 3"),
        ("x,y\n0,ln(2)\n1,ln(3)\n", [], "must be built from rationals"),
        ("x,y\n0,0\n1,sqrt(-1)\n", [], "negative number"),
    ],
)
def test_invalid_input_exits_with_status_2(run_shatter, text, options, message):
    run = run_shatter(text, *options)
    assert (run.status, run.out) == (2, "") and message in run.err


def test_infeasible_count_exits_with_status_3(run_shatter):
    rows = np.random.default_rng(0).integers(2, 1000, size=(200, 10))
    run = run_shatter("".join(",".join(map(str, row)) + "\n" for row in rows), "--class", "boxes(10)")
    assert run.status == 3 and "would take about" in run.err


def test_picture_option_writes_png_for_points_on_a_line(run_shatter, tmp_path):
    assert run_shatter("x\n1\n2\n", "--class", "thresholds", "--picture", tmp_path / "a.png").status == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_each_panel_shades_its_filled_points_only():
    *panels, failure = pb.shatter("squares", [(0, 1), (1, 0), (2, 1), (1, 2)]).plot().axes
    assert len(panels) == 14 and failure.get_title() == "not realised"
    for positive_markers, negative_markers, shaded_regions in (axes.collections for axes in panels[1:]):
        region = shaded_regions.get_paths()[0]
        assert all(map(region.contains_point, positive_markers.get_offsets()))
        assert not any(map(region.contains_point, negative_markers.get_offsets()))


def test_result_compiles_as_latex(pdflatex):
    assert pdflatex(pb.shatter("convex_polygons(3)", [(t, t * t) for t in range(8)]).latex(standalone=True))


def test_rounded_and_algebraic_coordinates_can_be_mixed(run_shatter):
    content = run_shatter("x,y\n0.12345,sqrt(2)\n1,2\n3,5\n0,1\n", "--json").json()
    assert (content["value"], content["rounding_sensitive"]) == (14, False)
