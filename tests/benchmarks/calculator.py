"""The calculator beside plain sympy, and beside hypergeo where that is installed."""

import contextlib
import importlib.util
import random
from statistics import median

import numpy as np
import sympy

import pacbounds as pb
from pacbounds import classes
from tests.benchmarks.timing import (
    format_duration,
    measure_cpu_times,
    measure_peak_bytes,
    print_header,
    print_row,
)

m, d, eps, delta = sympy.symbols("m d eps delta")
draw = random.Random(2027)


def draw_log_uniform_value(low, high):
    return 10 ** draw.uniform(low, high)


def round_to_three_digits(number):
    return float(f"{number:.3g}")


def compare(job, function, cases, peer=None, name=""):
    times = measure_cpu_times(function, cases)
    peer_time = median(measure_cpu_times(peer, cases[:30])) if peer else None
    peer_columns = (
        (f"{format_duration(peer_time)} ({name})", f"{peer_time / median(times):,.1f}") if peer else ("", "")
    )
    print_row(job, format_duration(median(times)), format_duration(max(times)), *peer_columns)


def benchmark_evaluations():
    cases = [
        {
            "W": round(draw_log_uniform_value(1, 6)),
            "N": round(draw_log_uniform_value(0, 3)),
            "eps": round_to_three_digits(draw_log_uniform_value(-6, -1)),
            "delta": round_to_three_digits(draw_log_uniform_value(-30, -1)),
            "gamma": round_to_three_digits(draw_log_uniform_value(-1, 0)),
        }
        for _ in range(200)
    ]
    tolerant_theorem = pb.theorem("equivalence_tolerant")
    compare(
        "a closed form",
        lambda c: tolerant_theorem.evaluate(**c),
        cases,
        lambda c: tolerant_theorem.formula.subs(c).evalf(),
        "subs, evalf",
    )

    cases = [
        {
            "d": round(draw_log_uniform_value(1, 3)),
            "m": round(draw_log_uniform_value(4, 8)),
            "eps": round_to_three_digits(draw_log_uniform_value(-2, -1)),
        }
        for _ in range(200)
    ]
    uniform_theorem, elementary_bound = (
        pb.theorem("vc_uniform"),
        4 * (2 * sympy.E * m / d) ** d * sympy.exp(-(eps**2) * m / 8),
    )
    compare(
        "a tail bound",
        lambda c: uniform_theorem.evaluate(**c),
        cases,
        lambda c: elementary_bound.subs(c).evalf(),
        "subs, evalf",
    )

    cases = [
        {
            "d": round(draw_log_uniform_value(0, 6)),
            "eps": round_to_three_digits(draw_log_uniform_value(-12, -1)),
            "delta": round_to_three_digits(draw_log_uniform_value(-300, -1)),
        }
        for _ in range(200)
    ]
    logarithm = sympy.expand_log(sympy.log(elementary_bound / delta), force=True)

    def by_nsolve(case):
        with contextlib.suppress(ValueError):  # It finds no root for some of these, and is still timed.
            sympy.nsolve(logarithm.subs(case), m, 1000 * case["d"] / case["eps"] ** 2, verify=False)

    compare(
        "an inversion, d to 10⁶, ε to 10⁻¹², δ to 10⁻³⁰⁰",
        lambda c: uniform_theorem.evaluate(**c),
        cases,
        by_nsolve,
        "nsolve",
    )

    sizes = np.geomspace(1e3, 1e12, 10**6).round()
    for name, growth in (
        ("Sauer's sum", lambda d: {"d": d}),
        ("a power", lambda d: {"tau": f"(e*m/{d})^{d}"}),
    ):
        compare(
            f"a sweep of 10⁶ points, {name}",
            lambda d, g=growth: uniform_theorem.sweep(m=sizes, eps=0.05, log=True, **g(d)),
            [10, 20, 50, 100, 200],
        )


def benchmark_questions():
    def data():
        size = round(draw_log_uniform_value(1, 12))
        mistakes = round(size * draw.choice([0, draw_log_uniform_value(-5, -0.3)]))
        return {
            "cls": classes.vc(round(draw_log_uniform_value(0, 6))),
            "samples": size,
            "mistakes": mistakes,
            "delta": round_to_three_digits(draw_log_uniform_value(-9, -1)),
        }

    def target():
        error = round_to_three_digits(draw_log_uniform_value(-6, -0.3))
        rate = round_to_three_digits(error * draw.choice([0, draw.uniform(0, 0.9)]))
        return {
            "cls": classes.vc(round(draw_log_uniform_value(0, 6))),
            "error": error,
            "train_error": rate,
            "delta": round_to_three_digits(draw_log_uniform_value(-9, -1)),
        }

    compare("`risk`, m to 10¹², d to 10⁶", lambda c: pb.risk(**c), [data() for _ in range(400)])
    compare(
        "`risk` on a test set, m to 10¹²",
        lambda c: pb.risk(**c),
        [data() | {"cls": "finite(1)"} for _ in range(200)],
    )
    compare("`sample_size`, d to 10⁶", lambda c: pb.sample_size(**c), [target() for _ in range(200)])
    phi_nets = [{"cls": classes.phi_net(round(draw_log_uniform_value(0.3, 4)))} for _ in range(100)]
    compare("`risk` for a Φ-net, W to 10⁴", lambda c: pb.risk(**c), [data() | net for net in phi_nets])
    compare("`sample_size` for a Φ-net", lambda c: pb.sample_size(**c), [target() | net for net in phi_nets])
    benchmark_against_hypergeo()
    peaks = [
        measure_peak_bytes(lambda n=n: pb.risk("vc(1000)", samples=n, mistakes=n // 10, delta=0.05))
        for n in (10**4, 10**8, 10**12)
    ]
    print_row(
        "`risk`, peak memory at m = 10⁴, 10⁸, 10¹²",
        ", ".join(f"{peak / 1000:.0f} kB" for peak in peaks),
        "",
        "",
        "",
    )


def benchmark_against_hypergeo():
    """Each call has a new sample size, so no bucket's parameters are cached."""
    sizes, peers = range(1000, 1060), []
    if importlib.util.find_spec("hypergeo"):
        import hypergeo
        from hypergeo.utils import sauer_shelah

        growth = sauer_shelah(20)
        peers = [
            (
                "hypergeo at 4m",
                lambda m: hypergeo.hypinv_upperbound(50, m, growth, 0.05, mprime=4 * m),
                sizes,
            ),
            ("hypergeo's optimiser", lambda m: hypergeo.optimize_mprime(50, m, growth, 0.05), sizes[:2]),
        ]
    job = "`risk`, m near 1,000, k = 50, d = 20"
    times = measure_cpu_times(lambda m: pb.risk("vc(20)", samples=m, mistakes=50, delta=0.05), sizes)
    print_row(job, format_duration(median(times)), format_duration(max(times)), "", "")
    for name, peer, peer_sizes in peers:
        peer_time = median(measure_cpu_times(peer, peer_sizes))
        print_row(job, "", "", f"{format_duration(peer_time)} ({name})", f"{peer_time / median(times):,.1f}")


def main():
    print_header("job", "median", "worst", "peer", "ratio")
    benchmark_evaluations()
    benchmark_questions()


if __name__ == "__main__":
    main()
