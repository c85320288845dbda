"""Regenerate the tables and figures of docs/studies.md: python -m docs.remake.studies"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

import networks
import pacbounds as pb
from networks.trials.nets import compute_outputs, draw_weights
from pacbounds.files import replace_file_atomically
from pacbounds.report.figure import COLORS
from pacbounds.report.measured import plot_measured

DOCS_DIRECTORY = Path(__file__).resolve().parents[1]
DELTA, SAMPLE_SIZES, TEST_POINTS = Fraction(1, 20), [40, 160, 640], 10_000
CUBIC, QUINTIC = networks.Polynomial(3), networks.Polynomial(5)
LAYERED_NET = networks.ThresholdNet.layers([2, 5, 1])
TIED_NET = networks.convolutional_net(10, [(3, 1)], pool=True)
UNTIED_NET = networks.ThresholdNet(
    10, [*((i + j, f"h{i}") for i in range(8) for j in range(3)), *((f"h{i}", "out") for i in range(8))]
)
CENTRE_COUNT = 15


# A problem takes a generator, and returns a sampler of inputs and a target.


def create_square_sampler(rng):
    return lambda count: rng.uniform(-1, 1, (count, 2))


def balance_labels(draw_inputs, score):
    threshold = np.median(score(draw_inputs(200)))
    return draw_inputs, lambda X: score(X) >= threshold


def create_polynomial_problem(basis, term_count=None):
    def draw_problem(rng):
        weights = rng.standard_normal(basis.size(2))
        weights[1 + rng.permutation(len(weights) - 1)[term_count or len(weights) :]] = 0
        return balance_labels(create_square_sampler(rng), lambda X: basis.features(X) @ weights)

    return draw_problem


def create_net_problem(net):
    def draw_problem(rng):
        weights = draw_weights(net, rng)
        return lambda count: rng.standard_normal((count, net.inputs)), lambda X: compute_outputs(
            net, weights, X
        )

    return draw_problem


def draw_wave_target(draw_inputs, inputs, rng):
    frequencies, phases = rng.normal(0, 3 / inputs**0.5, (inputs, 20)), rng.uniform(0, 2 * np.pi, 20)
    return balance_labels(draw_inputs, lambda X: np.cos(X @ frequencies + phases).sum(axis=1))


def draw_smooth_problem(rng):
    return draw_wave_target(create_square_sampler(rng), 2, rng)


def draw_clustered_problem(rng):
    means = rng.uniform(-0.8, 0.8, (5, 10))
    return draw_wave_target(lambda count: rng.choice(means, count) + rng.normal(0, 0.1, (count, 10)), 10, rng)


# A learner takes examples and a generator, and returns a model with `predict`.


def create_phi_learner(basis, method):
    return lambda X, y, rng: networks.train_phi_net(X, y, basis, method)


def create_gradient_learner(net):
    return lambda X, y, rng: networks.train_threshold_net(net, X, y, steps=500, restarts=4, seed=rng)


def train_pruned_net(X, y, rng):
    features = QUINTIC.features(X)
    variance = ((features @ np.linalg.lstsq(features, y)[0] - y) ** 2).sum() / (len(y) - features.shape[1])
    return networks.self_structure(
        X, y, QUINTIC, budget=2 * features.shape[1] * variance, protect=0, effort=0.05
    )


def create_rbf_learner(placed):
    def learn(X, y, rng):
        width = (X.shape[1] / 4) ** 0.5
        if placed == "fixed":
            basis = networks.Radial("gaussian", rng.uniform(-1, 1, (CENTRE_COUNT, X.shape[1])), width)
        else:
            basis = getattr(networks.Radial, placed)("gaussian", X, CENTRE_COUNT, width, seed=rng)
        return networks.train_phi_net(X, y, basis, "least_squares")

    return learn


@dataclass(frozen=True)
class PairedTask(networks.Task):
    """The problem and all points are drawn before any training, so all learners get the same ones."""

    problem: Callable[..., Any]
    learn: Callable[..., Any]

    def train_net(self, samples, rng):
        draw_inputs, target = self.problem(rng)
        X, X_test = draw_inputs(samples), draw_inputs(TEST_POINTS)
        y = 2 * target(X) - 1
        return self.learn(X, y, rng), X, y, X_test, 2 * target(X_test) - 1

    def trial(self, samples, rng):
        net, X, y, X_test, y_test = self.train_net(samples, rng)
        is_error = (net.predict(X_test) > 0) != (y_test > 0)
        return networks.Outcome(((net.predict(X) > 0) != (y > 0)).sum(), is_error.mean(), TEST_POINTS)


class Learner(NamedTuple):
    learn: Callable[..., Any]
    cls: str | None


class Study(NamedTuple):
    name: str
    trials: int
    problems: dict[str, Callable[..., Any]]
    learners: dict[str, Learner]


STUDIES = [
    Study(
        "size",
        40,
        {
            "cubic": create_polynomial_problem(CUBIC),
            "threshold net": create_net_problem(LAYERED_NET),
            "smooth": draw_smooth_problem,
        },
        {
            "Φ-net": Learner(create_phi_learner(QUINTIC, "lp"), "polynomial(2, 5)"),
            "threshold net": Learner(create_gradient_learner(LAYERED_NET), "threshold_layers([2, 5, 1])"),
        },
    ),
    Study(
        "pruning",
        60,
        {"two terms": create_polynomial_problem(QUINTIC, 2), "all terms": create_polynomial_problem(QUINTIC)},
        {
            "unpruned": Learner(create_phi_learner(QUINTIC, "least_squares"), "polynomial(2, 5)"),
            "pruned": Learner(train_pruned_net, "sparse(polynomial(2, 5), {})"),
        },
    ),
    Study(
        "centres",
        100,
        {"square": draw_smooth_problem, "clusters": draw_clustered_problem},
        {
            "fixed": Learner(create_rbf_learner("fixed"), f"rbf({CENTRE_COUNT})"),
            "on examples": Learner(
                create_rbf_learner("at_inputs"), f"rbf({CENTRE_COUNT}, placed='on_examples')"
            ),
            "k-means": Learner(create_rbf_learner("k_means"), None),
        },
    ),
    Study(
        "tying",
        40,
        {"tied": create_net_problem(TIED_NET), "untied": create_net_problem(UNTIED_NET)},
        {
            "untied": Learner(
                create_gradient_learner(UNTIED_NET),
                f"node_classes({[4] * 8 + [9]}, {[1] * 9}, own_bias=True)",
            ),
            "tied": Learner(create_gradient_learner(TIED_NET), "node_classes([4, 2], [8, 1], own_bias=True)"),
        },
    ),
]
LOOSENESS_CASES = [
    ("finite(1000)", {"distribution": "hard"}),
    ("halfspaces(2)", {}),
    ("halfspaces(2)", {"learner": "max-margin"}),
    ("halfspaces(2)", {"noise": 0.1}),
    ("intervals(3)", {}),
    ("boxes(2)", {}),
    ("vc(10)", {}),
    ("vc(10)", {"distribution": "hard"}),
    ("polynomial(2, 3)", {}),
    ("threshold_layers([2, 5, 1])", {}),
    ("node_classes([4, 2], [8, 1], own_bias=True)", {}),
]


def format_table(columns, rows):
    return "\n".join(
        "| " + " | ".join(map(str, row)) + " |" for row in [columns, ["---"] * len(columns), *rows]
    )


def compute_half_width(values):
    return 1.96 * values.std(ddof=1) / len(values) ** 0.5


def count_nonzero_weights(task, samples):
    nets = (task.train_net(samples, np.random.default_rng(seed))[0] for seed in range(15))
    return int(np.median([np.count_nonzero(net.weights) for net in nets]))


def format_certified_bound(learner, task, point):
    if learner.cls is None:
        return "none"
    cls, delta, suffix = learner.cls, DELTA, ""
    if "{}" in cls:
        # The size depends on the data, so a union bound divides delta among all sizes.
        size = count_nonzero_weights(task, point.samples)
        cls, delta, suffix = cls.format(size), DELTA / QUINTIC.size(2), f" ({size} weights)"
    bound = pb.risk(cls, samples=point.samples, mistakes=int(np.median(point.mistakes)), delta=delta)
    return bound.value_text(2) + suffix


def write_figure(figure, name):
    with replace_file_atomically(DOCS_DIRECTORY / "figures" / f"studies-{name}.png") as temporary_path:
        figure.savefig(temporary_path, dpi=110)


def run_study(study):
    figure, rows = Figure(figsize=(3.1 * len(study.problems) + 1.4, 3), layout="constrained"), []
    panels = figure.subplots(1, len(study.problems), sharey=True)
    for axes, (name, problem) in zip(panels, study.problems.items(), strict=True):
        tasks = {label: PairedTask(problem, learner.learn) for label, learner in study.learners.items()}
        curves = {
            label: networks.learning_curve(task, SAMPLE_SIZES, study.trials) for label, task in tasks.items()
        }
        for index, samples in enumerate(SAMPLE_SIZES):
            baseline = next(iter(curves.values()))[index]
            for label, learner in study.learners.items():
                point = curves[label][index]
                differences = point.errors - baseline.errors
                rows.append(
                    [
                        *((name, samples) if point is baseline else ("", "")),
                        label,
                        f"{point.mistakes.mean() / samples:.3f}",
                        f"{point.errors.mean():.3f}",
                        ""
                        if point is baseline
                        else f"{differences.mean():+.3f} ± {compute_half_width(differences):.3f}",
                        format_certified_bound(learner, tasks[label], point),
                    ]
                )
        for color, marker, (label, curve) in zip(COLORS, "os^", curves.items(), strict=False):
            means, half_widths = zip(
                *((p.errors.mean(), compute_half_width(p.errors)) for p in curve), strict=True
            )
            axes.errorbar(
                SAMPLE_SIZES, means, half_widths, color=color, marker=marker, capsize=3, label=label
            )
        axes.set(xscale="log", yscale="log", xlabel="examples m")
        axes.set_title(f"problem: {name}", fontsize=10, loc="left")
        axes.set_xticks(SAMPLE_SIZES, map(str, SAMPLE_SIZES))
        axes.set_xticks([], minor=True)
        axes.spines[["top", "right"]].set_visible(False)
    low, high = panels[0].get_ylim()
    if high < 10 * low:
        panels[0].set(yscale="linear", ylim=(0, high))
    panels[0].yaxis.set_major_formatter("{x:g}")
    panels[0].set_ylabel("mean true error")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    write_figure(figure, study.name)
    return format_table(
        ["problem", "m", "learner", "training error", "true error", "difference", "certified"], rows
    )


def measure_looseness():
    rows = []
    for cls, options in LOOSENESS_CASES:
        simulation = pb.simulate(cls, samples=500, delta=DELTA, trials=1000, seed=1, **options)
        option_text = ", ".join(f"{name} {value}" for name, value in options.items())
        numbers = (
            f"{float(simulation.error):.4f}",
            f"{simulation.measured_error:.4f}",
            f"{simulation.looseness:.2f}",
        )
        rows.append([f"`{cls}`", option_text, *numbers, simulation.failures])
        if cls == "halfspaces(2)" and not options:
            write_figure(plot_measured(simulation), "bounds")
    return format_table(["class", "options", "certified", "measured", "looseness", "failures"], rows)


def main():
    tables = {study.name: run_study(study) for study in STUDIES} | {"looseness": measure_looseness()}
    page = DOCS_DIRECTORY / "studies.md"
    table_pattern = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    text = table_pattern.sub(lambda m: f"{m[1]}\n{tables[m[2]]}\n\n{m[3]}", page.read_text(encoding="utf-8"))
    with replace_file_atomically(page) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
