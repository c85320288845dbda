"""Regenerate the tables and figure of docs/self-structuring.md: python -m docs.remake.self_structuring"""

import re
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import networks
from networks.validation import Floats
from tests.networks.structuring.problems import (
    CIRCLE_ROWS,
    PARITY_ROWS,
    make_circles,
    make_parity,
    make_spirals,
)

DOCS_DIRECTORY = Path(__file__).resolve().parents[1]
COLUMNS = ["W", "rank", "per class", "minimum norm", "semi-optimum", "non-optimum", "tanh LMS", "default"]
# The minimum number of weights that Holden's algorithm found in each row of his tables.
HOLDEN_PARITY = [2, 2, 1, 1, 1, 3]
HOLDEN_CIRCLES = [6, 6, 20, 20, 20, 9, 9, 11, 37, 34, 20, 13, 13, 13]


def compute_row(X: Floats, y: Floats, degree: int) -> list[int | str]:
    problem = X, y, networks.Polynomial(degree)
    solutions = networks.null_space_solutions(*problem)
    semi_optimum, non_optimum = (
        ", ".join("★" if s.weights is None else str(s.nonzero) for s in solutions if s.semi_optimum == kind)
        for kind in (True, False)
    )
    minimum_norm, holden, narrow_lms, default = (
        networks.self_structure(*problem, method=method)
        for method in ("minimum-norm", "tanh-lms", networks.TanhLMS(width=0.1), "smallest")
    )
    return [
        len(default.weights),
        default.rank,
        len(y) // 2,
        minimum_norm.nonzero,
        semi_optimum or "none",
        non_optimum or "none",
        f"{holden.nonzero} / {narrow_lms.nonzero}",
        f"**{default.nonzero}**" if default.minimal else f"{default.nonzero}, unproved",
    ]


def format_table(headers: list[str], rows: list[list[int | str]], published_sizes: list[int]) -> str:
    headers = ["row", *headers, *COLUMNS, "Holden's best"]
    body = [
        [number, *row, best_size]
        for number, (row, best_size) in enumerate(zip(rows, published_sizes, strict=True), 1)
    ]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [headers, ["--:"] * len(headers), *body])


def build_tables() -> dict[str, str]:
    parity_rows = [
        [n, degree, *compute_row(*make_parity(n, count), degree)] for n, degree, count in PARITY_ROWS
    ]
    circle_rows = [[degree, *compute_row(*make_circles(count), degree)] for degree, count in CIRCLE_ROWS]
    return {
        "table 6.1": format_table(["inputs", "degree"], parity_rows, HOLDEN_PARITY),
        "table 6.2": format_table(["degree"], circle_rows, HOLDEN_CIRCLES),
    }


def plot_ranks() -> Figure:
    figure = Figure(figsize=(10.5, 3.5), layout="constrained")
    data_axes, gram_axes, feature_axes = figure.subplots(1, 3)
    X, y = make_spirals(100, 0)
    for label, marker, fill in [(1, "o", "none"), (-1, "+", "full")]:
        data_axes.plot(
            *X[y == label].T, marker, color="black", markersize=3.5, fillstyle=fill, markeredgewidth=0.7
        )
    data_axes.set(title="Two spirals, without noise", aspect="equal", xlabel="$x_1$", ylabel="$x_2$")
    basis, counts = networks.Polynomial(8), range(1, 201)
    for variance, style in [(0, "-"), (0.0001, "--"), (0.001, "-."), (0.01, ":")]:
        X = make_spirals(100, variance)[0]
        P = basis.features(X)
        # numpy's default threshold is the one in Holden's footnote 3.
        gram_axes.plot(counts, [np.linalg.matrix_rank(P[:k].T @ P[:k]) for k in counts], style)
        feature_axes.plot(
            counts, [networks.feature_rank(X[:k], basis) for k in counts], style, label=f"{variance:g}"
        )
    for axes, title in [
        (gram_axes, r"From $R = P^\top P$, as Holden did"),
        (feature_axes, "From $P$, by feature_rank"),
    ]:
        axes.set(title=title, xlabel="examples", ylabel="rank", xlim=(0, 200), ylim=(0, 48))
        axes.grid(alpha=0.3)
    feature_axes.legend(title="noise variance", loc="lower right")
    return figure


def main() -> None:
    page = DOCS_DIRECTORY / "self-structuring.md"
    text = page.read_text(encoding="utf-8")
    for name, body in build_tables().items():
        text = re.sub(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", rf"\1\n{body}\n\2", text)
    page.write_text(text, encoding="utf-8")
    plot_ranks().savefig(DOCS_DIRECTORY / "figures" / "structuring-rank.png", dpi=130)


if __name__ == "__main__":
    main()
