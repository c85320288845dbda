import math
import random

import pytest

from pacbounds.errors import InputError
from pacbounds.report.dichotomies import MAX_PANELS, plot_dichotomies
from tests.networks.shattering.oracles import CASES, build_cube

SQUARE = "0,0\n1,0\n0,1\n1,1\n"
XOR = "name,x,y,class\na,0,0,no\nb,1,0,yes\nc,0,1,yes\nd,1,1,no\n"


@pytest.fixture
def run_shatter(cli, tmp_path):
    def write_and_run(text, *options):
        (tmp_path / "points.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("shatter", tmp_path / "points.csv", *options)

    return write_and_run


def format_csv(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def test_square_has_14_dichotomies(run_shatter):
    answer = run_shatter(SQUARE, "--json").json()
    assert [answer[key] for key in ("value", "exact", "cover", "sauer")] == [14, True, 14, 15]
    assert answer["failing"] == {
        "labels": [-1, 1, 1, -1],
        "conflict": [1, 2, 3, 4],
        "certificate": [1, 1, 1, 1],
    }
    assert run_shatter(SQUARE).out.startswith("14 of the 16 labellings of 4 points")
    assert run_shatter(SQUARE, "--degree", 2, "--json").json()["failing"] is None
    assert run_shatter(SQUARE, "--no-bias", "--json").json()["value"] == 6


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_counts_do_not_depend_on_file_format(run_shatter, case):
    header = [[f"x{i}" for i in range(len(case["points"][0]))]]
    european_csv = "\ufeffMy points\n\n" + format_csv(header + case["points"], ";").replace(".", ",").replace(
        "\n", "\r\n"
    )
    for text in (
        format_csv(case["points"]),
        format_csv(header + case["points"], "\t") + "\n\n",
        european_csv,
    ):
        assert run_shatter(text, "--degree", case["degree"], "--json").json()["value"] == case["count"]


def test_labels_option_returns_weights_or_certificate(run_shatter):
    refutation_result = run_shatter(XOR, "--labels", "class")
    assert (
        refutation_result.status,
        "- 1·φ(p1) + 1·φ(p2) + 1·φ(p3) - 1·φ(p4) = 0" in refutation_result.out,
    ) == (1, True)
    answer = run_shatter(XOR, "--labels", "4", "--degree", 2, "--json").json()
    sums = [
        sum(w * f for w, f in zip(answer["weights"], (1, x, y, x, x * y, y), strict=True))
        for x, y in build_cube(2)
    ]
    assert answer["positive"] == "yes" and sums[0] < 0 < sums[1] and sums[3] < 0 < sums[2]


def test_skipped_columns_are_reported(run_shatter):
    assert "x, y (not name, class)" in run_shatter(XOR).out
    assert run_shatter("id,x\n1,5\n2,5\n3,6\n", "--columns", "x", "--json").json()["value"] == 4


def test_hypotheses_option_reports_vc_dimension(run_shatter):
    assert run_shatter("a,b,c\n0,0,0\n0,1,0\n0,0,1\n0,1,1\n1,1,1\n", "--hypotheses").out.splitlines() == [
        "VC dimension 2 (5 distinct hypotheses on 3 points)",
        "shattered     b, c",
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,x,y\n0,1,2\n1,5,3\n", [], "--columns 2,3"),
        ("x,y,label\n0,1,1\n1,5,0\n", [], "'label' may hold row numbers or labels"),
        ("name,x\na,1\nb,2\nTotal,3\n", [], "line 4: 'Total' may mark a summary"),
        (SQUARE, ["--columns", "1,3"], "no column 3"),
        (SQUARE, ["--degree", "-1"], "--degree"),
        (SQUARE, ["--degree", "9999"], "smaller basis"),
        (SQUARE, ["--max-seconds", "0"], "must be positive"),
        (SQUARE, ["--picture", "a.txt"], "a figure is saved as"),
        ("1,2,3\n", ["--picture", "a.png"], "3 coordinates"),
        (XOR, ["--labels", "name"], "4 different labels"),
        (XOR, ["--labels", "class", "--hypotheses"], "choose one"),
        ("0,2\n", ["--hypotheses"], "must hold 0 and 1"),
    ],
)
def test_invalid_input_exits_with_status_2(run_shatter, text, options, message):
    run = run_shatter(text, *options)
    assert (run.status, run.out) == (2, "") and message in run.err


def test_infeasible_count_exits_with_status_3(run_shatter):
    generator = random.Random(0)
    run = run_shatter(format_csv([[generator.random() for _ in range(15)] for _ in range(150)]))
    assert run.status == 3 and all(fragment in run.err for fragment in ("years", "at least", "--max-seconds"))


def test_control_characters_in_header_are_escaped(run_shatter):
    assert "\x1b" not in run_shatter("x\x1b[2J,y\n" + SQUARE).out


def test_picture_option_writes_png(run_shatter, tmp_path):
    assert run_shatter(SQUARE, "--picture", tmp_path / "square.png").status == 0
    assert (tmp_path / "square.png").read_bytes().startswith(b"\x89PNG")


def test_each_panel_shades_its_filled_points_only():
    *panels, failure = plot_dichotomies([(10**20 + x, y) for x, y in build_cube(2)]).axes
    assert len(panels) == 7 and failure.get_title() == "not realised"
    for axes in panels:
        filled_markers, hollow_markers, shaded_region = axes.collections
        region = shaded_region.get_paths()[0]
        assert all(map(region.contains_point, filled_markers.get_offsets()))
        assert not any(map(region.contains_point, hollow_markers.get_offsets()))


def test_plot_limits_panels_and_requires_two_coordinates():
    figure = plot_dichotomies([(t, t * t) for t in range(12)])
    assert len(figure.axes) <= MAX_PANELS + 1 and "of the dichotomies" in figure.get_suptitle()
    with pytest.raises(InputError, match="in the plane"):
        plot_dichotomies(build_cube(3))


# A convex pentagon: Cover's count for five points in general position is 2*(1 + 4 + 6) = 22.
PENTAGON = [(0, 0), (4, 0), (5, 3), (2, 5), (-1, 3)]


def format_pentagon(header, row, footer="", start=0):
    rows = (row.format(i=index, x=x, y=y, c=index % 2) for index, (x, y) in enumerate(PENTAGON, start))
    return "\n".join([*filter(None, [header]), *rows, footer])


PRINTED_PENTAGONS = {
    "r_write_table": format_pentagon('"x" "y"', '"{i}" {x} {y}', start=1),
    "r_write_table_commas": format_pentagon('"width","height"', '"{i}",{x},{y}', start=7),
    "r_unquoted": format_pentagon("x y", "{i} {x} {y}", start=1),
    "r_no_column_names": format_pentagon("", '"{i}" {x} {y}', start=1),
    "r_write_csv": format_pentagon('"","x","y"', '"{i}",{x},{y}', start=1),
    "r_matrix": format_pentagon("     [,1] [,2]", "[{i},] {x:4} {y:4}", start=1),
    "tibble": format_pentagon("# A tibble: 5 × 2\n      x     y\n  <dbl> <dbl>", "{i} {x:5} {y:5}", start=1),
    "data_table": format_pentagon("       x     y\n   <num> <num>", "{i}: {x:5} {y:5}", start=1),
    "pandas_print": format_pentagon("   x  y", "{i} {x:2} {y:2}", "\n[5 rows x 2 columns]"),
    "pandas_print_default_names": format_pentagon("   0  1", "{i} {x:2} {y:2}"),
    "pandas_print_spaced_names": format_pentagon("   pos x  pos y", "{i} {x:6} {y:6}"),
    "pandas_print_named_index": format_pentagon("     x  y\nid       ", "{i}  {x:2} {y:2}", start=10),
    "pandas_to_csv": format_pentagon(",x,y", "{i},{x},{y}"),
    "pandas_to_csv_default_names": format_pentagon(",0,1", "{i},{x},{y}"),
    "pandas_to_markdown": format_pentagon("|    |   0 |   1 |\n|---:|----:|----:|", "| {i} | {x} | {y} |"),
    "numpy_savetxt": format_pentagon("# 5 points\n# x y", "{x:.18e} {y:.18e}", "# end of the data"),
    "numpy_print": "[[ 0.  0.]\n [ 4.  0.]\n [ 5.  3.]\n [ 2.  5.]\n [-1.  3.]]\n",
    "numpy_repr": "array([[ 0,  0],\n       [ 4,  0],\n"
    "       [ 5,  3],\n       [ 2,  5],\n       [-1,  3]])\n",
    "tuples": format_pentagon("", "({x}, {y})"),
    "psql": format_pentagon(" x | y \n---+---", " {x} | {y}", "(5 rows)"),
    "sqlite_column": format_pentagon("x   y\n--  -", "{x:<2}  {y}"),
    "title": format_pentagon("My points", "{x} {y}"),
    "sign_column": format_pentagon("x,y,s", "{x},{y},+").replace("+", "-", 2),
}


@pytest.mark.parametrize("form", PRINTED_PENTAGONS)
def test_row_names_and_markup_are_not_coordinates(run_shatter, form):
    result = run_shatter(PRINTED_PENTAGONS[form], "--json")
    assert result.err == ""
    assert [result.json()[key] for key in ("value", "points", "weight_count")] == [22, 5, 3]


@pytest.mark.parametrize(
    ("text", "points", "weight_count"),
    [
        (format_pentagon("0,1", "{x},{y}"), 6, 3),
        (format_pentagon("width height", "{i} {x} {y}", start=3), 5, 4),
    ],
)
def test_ambiguous_header_requires_an_option(run_shatter, text, points, weight_count):
    result = run_shatter(text)
    assert result.status == 2 and "--header" in result.err and "--no-header" in result.err
    assert run_shatter(text, "--header", "--json").json()["value"] == 22
    content = run_shatter(text, "--no-header", "--json").json()
    assert (content["points"], content["weight_count"]) == (points, weight_count)


@pytest.mark.parametrize(
    "header",
    [
        *(
            f"a,b,{name}"
            for name in ("labels", "outcome", "Species", "point_id", "ClassLabel", "y_true", "is_red")
        ),
        *("x1,x2,y", "x,y,colour", "height,weight,sick", "# x,y,label"),
    ],
)
def test_possible_label_column_raises(run_shatter, header):
    text = format_pentagon(header, "{x},{y},{c}")
    result = run_shatter(text)
    assert (
        result.status == 2
        and "may hold row numbers or labels" in result.err
        and "--columns 1,2" in result.err
    )
    assert run_shatter(text, "--columns", "1,2", "--json").json()["value"] == 22


@pytest.mark.parametrize("header", ["Obs,x,y", "Unnamed: 0,x,y", "n,x,y", "patient,height,weight", "X,V1,V2"])
def test_possible_index_column_raises(run_shatter, header):
    assert "--columns 2,3" in run_shatter(format_pentagon(header, "{i},{x},{y}", start=1)).err


@pytest.mark.parametrize(
    "header", ["x,y,z", "x1,x2,x3", "a,b,c", "point_x,point_y,point_z", "x (m),y (m),z (m)"]
)
def test_binary_coordinates_are_not_labels(run_shatter, header):
    # There are 104 threshold functions of three variables (OEIS A000609).
    assert run_shatter(f"{header}\n{format_csv(build_cube(3))}", "--json").json()["value"] == 104


@pytest.mark.parametrize(
    ("negative", "positive"), [("-", "+"), ("−", "+"), ("no", "Yes"), ("out", "in"), ("-1", "1")]
)
def test_positive_class_has_positive_sums(run_shatter, negative, positive):
    text = f"x1,x2,y\n0,0,{negative}\n1,0,{negative}\n0,1,{negative}\n1,1,{positive}\n"
    content = run_shatter(text, "--labels", "y", "--json").json()
    assert content["positive"] == positive and content["weights"][0] < 0 < sum(content["weights"])


@pytest.mark.parametrize("number_format", ["", ".15g", ".6f", ".18e"])
def test_rounding_dependent_count_is_reported(run_shatter, number_format):
    angles = [0.3 + k * math.pi / 3 for k in range(6)]
    hexagon = format_csv(
        [format(f(angle) + 0.1, number_format) for f in (math.cos, math.sin)] for angle in angles
    )
    assert "last digits" in run_shatter(hexagon, "--degree", 2).out
    assert run_shatter(hexagon, "--degree", 2, "--json").json()["rounding_sensitive"] is True
    # No three vertices are nearly collinear, so the count for halfspaces is stable.
    assert "last digits" not in run_shatter(hexagon).out


def test_rounding_is_undecided_for_many_points_and_absent_for_exact_ones(run_shatter):
    generator = random.Random(0)
    cloud = format_csv([generator.random(), generator.random()] for _ in range(70))
    assert run_shatter(cloud, "--json").json()["rounding_sensitive"] is None
    assert run_shatter("0.5,0.5\n1,1\n1.5,1.5\n", "--json").json()["rounding_sensitive"] is False


def test_encoding_option_reads_utf_16(run_shatter):
    content = f"x,y\n{SQUARE}".encode("utf-16")
    assert "--encoding" in run_shatter(content).err
    assert run_shatter(content, "--encoding", "utf-16", "--json").json()["value"] == 14
