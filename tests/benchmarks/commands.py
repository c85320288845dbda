"""Each command from a cold start, at a typical size and at ten times that or more, with its peak memory."""

import contextlib
import itertools
import random
import shlex
import tempfile
from pathlib import Path

from tests.benchmarks.timing import format_duration, measure_command, print_header, print_row

TARGET = "--error 1/4 --train-error 1/8 --delta 0.05"
# Each command, with the typical and the large value of its parameter.
COMMANDS = [
    ("--help", "", None),
    (f"samples phi_net({{}}) {TARGET}", 200, "10^9"),
    ("risk vc(1000) --samples {} --mistakes 500 --delta 0.05", "1e5", "1e12"),
    ("gap relu_net([784,{},10]) --samples 1e12 --delta 0.05", 100, ",".join(["1000"] * 30)),
    ("failure vc(1000) --samples {} --mistakes 10 --error 0.1", "1e5", "1e12"),
    (f"largest phi_net(W) --samples {{}} {TARGET}", "3e4", "1e12"),
    ("capacity threshold_layers([100,100,1]) --samples {}", "1e3", "1e12"),
    ("theorems --latex", "", None),
    ("show vc_tolerant d={} eps=0.1 gamma=0.5 delta=0.05", 200, "1e9"),
    (f"compare phi_net({{}}) {TARGET}", 200, "10^5"),
    ("compare vc({}) --mistakes 0 --delta 0.05 --over samples=100..1e7 --plot out.png", 50, 5000),
    ("plot holden_phi_net W=10..{} eps=1/4,1/8,1/16,1/32 --plot out.pdf", 500, "1e9"),
    ("derive vc_uniform", "", None),
    ("eval exp(pi*sqrt(163)) --digits {}", 30, 10_000),
    ("prove '{}' --where 'x > 0' --save proof.json", "ln(1+x) <= x", "2*x/(2+x) <= ln(1+x) <= x/sqrt(1+x)"),
    ("check proof.json", "", None),
    ("shatter cube{}.csv", 5, 8),
    ("shatter cloud{}.csv --degree 2", 20, 60),
    ("simulate halfspaces(2) --samples 150 --delta 0.05 --jobs 1 --trials {}", 1000, 10_000),
    ("simulate phi_net(10) --samples {} --delta 0.05 --jobs 1 --trials 100", 500, 5000),
    ("certify labels{}.csv --label y --prediction p --delta 0.05", 10**5, 10**6),
]


def write_input_files():
    generator = random.Random(1)
    for n in (5, 8):
        Path(f"cube{n}.csv").write_text("\n".join(map(",".join, itertools.product("01", repeat=n))))
    for count in (20, 60):
        rows = (f"{generator.gauss():.3f},{generator.gauss():.3f}" for _ in range(count))
        Path(f"cloud{count}.csv").write_text("\n".join(rows))
    for count in (10**5, 10**6):
        rows = (f"{i % 10},{(i + (generator.random() < 0.05)) % 10}" for i in range(count))
        # Row by row, since a child's peak memory is never reported below its parent's.
        with Path(f"labels{count}.csv").open("w") as file:
            file.writelines(f"{line}\n" for line in itertools.chain(["y,p"], rows))


def format_measurement(command, value):
    if value is None:
        return ""
    elapsed_seconds, megabytes = measure_command(*shlex.split(command.format(value)))
    suffix = f" ({value})" if 0 < len(str(value)) < 12 else ""
    return f"{format_duration(elapsed_seconds)}, {megabytes:.0f} MB{suffix}"


def main():
    print_header("command", "typical", "large")
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        write_input_files()
        for command, typical_value, large_value in COMMANDS:
            print_row(
                f"`{command.format('…')}`",
                format_measurement(command, typical_value),
                format_measurement(command, large_value),
            )


if __name__ == "__main__":
    main()
