import pytest


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("y,p\n1,1\n0,0\nTotal,Total\n", [], "may mark a summary"),
        ("y,p\n1,1\n1,\n0,0\n", [], "removing its row would bias the bound"),
        ("y;p\n1.200;1.250\n950;1.100\n", ["--metric", "absolute-error", "--clip", 500], "or thousands"),
    ],
)
def test_ambiguous_row_is_not_counted(cli, tmp_path, text, options, cause):
    (path := tmp_path / "predictions.csv").write_text(text)
    run = cli("certify", path, "--label", "y", "--prediction", "p", "--delta", 0.05, *options)
    assert run.status == 2 and cause in run.err


def test_upper_case_formula_is_not_parsed_as_a_header(cli, tmp_path):
    (path := tmp_path / "points.csv").write_text("SQRT(2),SQRT(3)\n0,0\n1,0\n")
    run = cli("shatter", path)
    assert run.status == 2 and "SQRT(2)" in run.err
