from fractions import Fraction

import pytest

from pacbounds.cli.table import read_table
from pacbounds.errors import InputError

POINTS = [(Fraction(1, 2), Fraction(-5, 4)), (Fraction(1200), Fraction(1, 10)), (Fraction(3), Fraction(4))]


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text, names=(), **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, names, **options)

    return write_and_read


def parse_labels(table):
    labels = table.parse_labels()
    return [[labels[cell] for cell in column] for column in table.columns]


def parse_all_numbers(table):
    return table.parse_numbers(range(len(table.columns)))


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-1.25\n1200,0.1\n3,4",
        "x,y\n0.5,-1.25\n1200,0.1\n3,4\n",
        "\ufeff0.5,-1.25\r\n1200,0.1\r\n3,4\r\n",
        "x,y\r0.5,-1.25\r1200,0.1\r3,4\r",
        "0,5;-1,25\n1200;0,1\n3;4\n",
        "x;y\n0,5;-1,25\n1200,0;0,1\n3,0;4,0\n",
        "x\ty\n0,5\t-1,25\n1200\t0,1\n3\t4\n",
        '"x","y"\n"0,5","-1,25"\n"1200","0,1"\n"3","4"\n',
        "# x y\n  0.5  -1.25\n1.2e+03 1e-1\n3 4\n",
        "x | y\n1/2 | −5/4\n1200 | .1\n3. | +4\n",
        "My points, 3 of them\n\nx,y\n0.5,-1.25\n\n  \n1200,0.1\n3,4\n,\n,\n",
        "My points,\n,\nx,y,\n0.5, -1.25,\n1200, 0.1,\n3, 4,\n",
        "My points\n0.5,-1.25\n1200,0.1\n3,4\n",
        "sep=;\nx;y\nm;kg\n0.5;-1.25\n1200;0.1\n3;4\n",
    ],
)
def test_separators_headers_and_number_formats_give_the_same_points(read_text, text):
    assert parse_all_numbers(read_text(text)) == POINTS


@pytest.mark.parametrize("text", ["1\n2.5\n", "x\n1\n2.5\n", "Run 3, by hand\nheight in m\n1\n2.5\n"])
def test_single_column_is_parsed(read_text, text):
    assert parse_all_numbers(read_text(text)) == [(1,), (Fraction(5, 2),)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no row with a number"),
        ("x,y\n1,2\n3\n5,6\n", "line 3: expected 2 cells, found 1"),
        ("1\n3,4\n5,6\n", "line 1: expected 2 cells, found 1"),
        ("x,y\n1,2\n3,4,5\n5,6\n", "line 3: expected 2 cells, found 3"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 2: expected 2 cells, found 4"),
        ("x,y\n1,2\n3,\n", "line 3, 'y': the empty cell is not a number"),
        ("x,y\n1,\n3,\n", "line 2, 'y': the empty cell is not a number"),
        ("nan,nan\n1,2\n", "line 1, 'column 1': 'nan' is not a number"),
        ("about 1,2\n1,2\n", "line 1, 'column 1': 'about 1' is not a number"),
        ("1,2\n1/0,2\n", "'1/0' is not a number"),
        ("1,2\n1e999999999,2\n", "is not a number"),
        ("1,2\n10²,2\n", "is not a number"),
        ("x;y\n1,234;5\n2;12,500\n", "line 2, 'x': '1,234' may mark decimals or thousands"),
        ("x;y\n1.200;0,5\n", "use one decimal mark"),
        ("x\n1,5\n2,5\n", "may be two numbers, or one with a decimal comma"),
        ('x,y\n1,2\n"3,4\n5,6\n', "from line 3: .* quotation mark"),
        ("x,y\n1,2\n".encode("utf-16"), "not UTF-8 text: .* --encoding"),
    ],
)
def test_malformed_or_ambiguous_table_raises(read_text, text, message):
    with pytest.raises(InputError, match=message):
        parse_all_numbers(read_text(text))


@pytest.mark.parametrize("preamble", ["", "My points\n\n", "sep=,\n", "Source: a survey\n"])
def test_integer_pairs_without_header_are_two_columns(read_text, preamble):
    assert parse_all_numbers(read_text(preamble + "0,5\n1,2\n")) == [(0, 5), (1, 2)]


def test_text_columns_are_distinguished_from_missing_numbers(read_text):
    table = read_text("name,,x,y,z\nAnn,,1,,nan\nBob,,2,,nan\n")
    assert [table.is_text_column(column) for column in range(5)] == [True, True, False, False, False]


def test_missing_file_error_names_the_path(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv")


def test_max_cells_is_enforced(read_text):
    assert len(read_text("1,2\n" * 5, max_cells=10)) == 5
    with pytest.raises(InputError, match="more than 10 cells"):
        read_text("1,2\n" * 6, max_cells=10)


@pytest.mark.parametrize(
    "text",
    [
        "y,y_hat\nsea lion,sea lion\nchât,sea lion\n",
        "Predictions, 2 rows\n\nid;Y_HAT ;Y\n1;sea lion; sea lion \n;;\n2;sea lion;cha\u0302t\n",
        'note,y,y_hat\n"a;b;c\nd",sea lion,sea lion\n,chât,sea lion\n',
    ],
)
def test_label_columns_are_selected_by_name(read_text, text):
    assert parse_labels(read_text(text, ["y", "y_hat"])) == [["sea lion", "chât"], ["sea lion", "sea lion"]]


def test_integral_floats_merge_and_single_letters_keep_case(read_text):
    assert parse_labels(read_text("y,p\n1,1.0\na,A\n1.0,1\n", ["y", "p"])) == [[1, "a", 1], [1, "A", 1]]


def test_exact_case_selects_between_two_columns(read_text):
    assert read_text("Y,y\n1,2\n", ["y"]).columns == [["2"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,yhat\n1,1\n", "no column 'y_hat' among 'y, yhat'; did you mean yhat"),
        ("y,y,y_hat\n1,1,1\n", "2 columns named 'y'"),
        ("y,y_hat\n", "no rows of data"),
        ("y,y_hat\n1,1\nNaN,NaN\n", "line 3, 'y': 'NaN' is a missing value"),
        ("y,y_hat\n1,1\n0,\n", "line 3, 'y_hat': the empty cell is a missing value"),
        ("y,y_hat\n1,1\nNA,NA\n", "line 3, 'y': 'NA' is a missing value"),
        ("y,y_hat\n250.1,250.10\n250.10,250.1\n", "'250.10' may be the same label as '250.1'"),
        ("y,y_hat\n01,001\n001,01\n", "'001' may be the same label as '01'"),
        ("y,y_hat\n3/4,6/8\n6/8,3/4\n", "'6/8' may be the same label as '3/4'"),
        ("y,y_hat\ncat,Cat\n", "'Cat' may be the same label as 'cat'"),
    ],
)
def test_missing_or_ambiguous_labels_raise(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text, ["y", "y_hat"]).parse_labels()


@pytest.mark.parametrize("irregular_row", ["5,6\n", "\n5,6\n", ",\n5,6\n", '"5",6\n', "5,6,\n", " 5, 6\n"])
@pytest.mark.parametrize("last_row", ["7,8", "7,8\n", "7,8\n\n"])
def test_irregular_row_after_the_sample_is_parsed(read_text, irregular_row, last_row):
    text = "x,y\n" + "1,2\n" * 40_000 + irregular_row + "3,4\n" * 40_000 + last_row
    table = read_text(text)
    assert [int(cell) for cell in table.columns[1]] == [2] * 40_000 + [6] + [4] * 40_000 + [8]
    assert (table.lines[39_999], table.lines[-1]) == (40_001, len(text.rstrip().split("\n")))


@pytest.mark.parametrize("irregular_row", ["1\n2,3,4\n", "1"])
def test_wrong_width_after_the_sample_raises(read_text, irregular_row):
    with pytest.raises(InputError, match="line 40002: expected 2 cells, found 1"):
        read_text("x,y\n" + "1,2\n" * 40_000 + irregular_row)


# Each form holds the true labels cat, dog, dog and the predictions cat, dog, cat.
PRINTED_PREDICTIONS = {
    "markdown": "| y | p |\n|---|---|\n| cat | cat |\n| dog | dog |\n| dog | cat |\n",
    "markdown_short_rule": "## Results\n\n| **y** | `p` |\n| - | :-: |\n|cat|cat|\n|dog|dog|\n|dog|cat|",
    "markdown_no_border": "y | p\n-- | --\ncat | cat\ndog | dog\ndog | cat\n",
    "markdown_index": "|    | y   | p   |\n|---:|:----|:----|\n"
    "|  0 | cat | cat |\n|  1 | dog | dog |\n|  2 | dog | cat |\n",
    "psql": "  y  |  p  \n-----+-----\n cat | cat\n dog | dog\n dog | cat\n(3 rows)\n\n",
    "mysql": "+-----+-----+\n| y   | p   |\n+-----+-----+\n| cat | cat |\n| dog | dog |\n| dog | cat |\n"
    "+-----+-----+\n3 rows in set (0.00 sec)\n",
    "sqlite_column": "y    p  \n---  ---\ncat  cat\ndog  dog\ndog  cat\n",
    "duckdb": "┌─────────┬─────────┐\n│    y    │    p    │\n│ varchar │ varchar │\n├─────────┼─────────┤\n"
    "│ cat     │ cat     │\n│ dog     │ dog     │\n│ dog     │ cat     │\n└─────────┴─────────┘\n",
    "polars": "shape: (3, 2)\n┌─────┬─────┐\n│ y   ┆ p   │\n│ --- ┆ --- │\n│ str ┆ str │\n╞═════╪═════╡\n"
    "│ cat ┆ cat │\n│ dog ┆ dog │\n│ dog ┆ cat │\n└─────┴─────┘\n",
    "polars_markdown": "shape: (3, 2)\n| y   | p   |\n| --- | --- |\n| str | str |\n|-----|-----|\n"
    "| cat | cat |\n| dog | dog |\n| dog | cat |\n",
    "rst": "=== ===\ny   p\n=== ===\ncat cat\ndog dog\ndog cat\n=== ===\n",
    "r_write_table": '"y" "p"\n"1" "cat" "cat"\n"2" "dog" "dog"\n"3" "dog" "cat"\n',
    "r_unquoted_tabs": "y\tp\n1\tcat\tcat\n2\tdog\tdog\n3\tdog\tcat\n",
    "tibble": "# A tibble: 3 × 2\n  y     p    \n  <chr> <chr>\n"
    "1 cat   cat  \n2 dog   dog  \n3 dog   cat  \n",
    "pandas_print": "      y    p\n17  cat  cat\n4   dog  dog\n9   dog  cat\n",
    "pandas_named_index": "      y    p\nid          \n17  cat  cat\n4   dog  dog\n9   dog  cat\n",
    "numpy_savetxt": "# y p\ncat cat\ndog dog\ndog cat\n",
}


@pytest.mark.parametrize("form", PRINTED_PREDICTIONS)
def test_markup_is_not_read_as_labels(read_text, form):
    table = read_text(PRINTED_PREDICTIONS[form], ["y", "p"])
    assert parse_labels(table) == [["cat", "dog", "dog"], ["cat", "dog", "cat"]]


def test_markup_is_removed_after_the_sample(read_text):
    text = "| y | p |\n|---|---|\n" + "| a | b |\n|---|---|\n" * 10_000 + "(10000 rows)\n"
    assert parse_labels(read_text(text, ["y", "p"])) == [["a"] * 10_000, ["b"] * 10_000]


@pytest.mark.parametrize(
    "text",
    [
        "y,p\n-,-\n+,-\n",
        "y p\n- -\n+ -\n",
        "|y|p|\n|---|---|\n|-|-|\n|+|-|\n",
        "|y|p|\n|-|-|\n|-|-|\n|+|-|\n",
    ],
)
def test_row_of_minus_signs_is_not_a_rule(read_text, text):
    assert parse_labels(read_text(text, ["y", "p"])) == [["-", "+"], ["-", "-"]]


def test_truncated_tibble_raises(read_text):
    with pytest.raises(InputError, match="line 5: expected 3 cells"):
        read_text("  y     p\n  <dbl> <dbl>\n1 0     0\n2 1     1\n# i 98 more rows\n", ["y", "p"])


@pytest.mark.parametrize(
    ("label", "prediction"),
    [
        ("250.0", "250.00"),
        ("3.10", "3.1"),
        ("042", "42"),
        ('"2,0"', "2"),
        ("1e3", "1000"),
        ("7.", "7"),
        ("+1", "1"),
    ],
)
def test_equal_numbers_with_different_spellings_raise(read_text, label, prediction):
    with pytest.raises(InputError, match=r"line 2, 'p': .* spell each label one way"):
        read_text(f"y,p\n{label},{prediction}\n", ["y", "p"]).parse_labels()


@pytest.mark.parametrize("classes", ["0,1\n1,1", "cat,dog\ndog,dog", "True,False\nTrue,True"])
@pytest.mark.parametrize(
    "marker",
    [".", "-", "--", "—", "?", "...", "NA", "n.a.", "NULL", "null", "\\N", "None", "<null>", "NaT", "#NV"],
)
def test_missing_marker_raises(read_text, classes, marker):
    with pytest.raises(InputError, match=r"line 4, 'y': .* is a missing value"):
        read_text(f"y,p\n{classes}\n{marker},{marker}\n", ["y", "p"]).parse_labels()


@pytest.mark.parametrize(
    ("marker", "other"), [("NA", "EU"), ("-", "+"), ("None", "Mild"), ("none", "mild"), (".", ":")]
)
def test_marker_in_the_style_of_other_labels_is_a_class(read_text, marker, other):
    assert parse_labels(read_text(f"y,p\n{other},{marker}\n", ["y", "p"])) == [[other], [marker]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_encoding_is_explicit(read_text, encoding):
    content = "y,p\nchât,chien\n".encode(encoding)
    assert parse_labels(read_text(content, ["y", "p"], encoding=encoding)) == [["chât"], ["chien"]]
    with pytest.raises(InputError, match="--encoding"):
        read_text(content, ["y", "p"])


@pytest.mark.parametrize("encoding", ["utf-9", "hex"])
def test_unknown_encoding_raises(read_text, encoding):
    with pytest.raises(InputError, match="is not a text encoding"):
        read_text("1,2\n", encoding=encoding)
