"""Analyzing and certifying models: `python -m tests.benchmarks.models`.

Times are the minimum CPU seconds of three runs. A command's time includes starting Python.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

import pacbounds as pb
from pacbounds.models.torch.graph import analyze_program

PANDAS_AND_SCIPY = """
import sys, pandas, scipy.stats
table = pandas.read_csv(sys.argv[1], usecols=["y", "y_hat"])
mistakes = int((table.y != table.y_hat).sum())
print(scipy.stats.binomtest(mistakes, len(table), alternative="less").proportion_ci().high)
"""


class Bottleneck(nn.Module):
    def __init__(self, channels, width, stride):
        super().__init__()
        self.body = nn.Sequential(
            *(*build_conv_block(channels, width, 1), nn.ReLU(inplace=True)),
            *(*build_conv_block(width, width, 3, stride), nn.ReLU(inplace=True)),
            *build_conv_block(width, 4 * width, 1),
        )
        self.skip = nn.Sequential(*build_conv_block(channels, 4 * width, 1, stride) * (channels != 4 * width))

    def forward(self, x):
        output = self.body(x)
        output += self.skip(x)
        return output.relu_()


def build_conv_block(channels, width, kernel, stride=1):
    return [nn.Conv2d(channels, width, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(width)]


def build_resnet50():
    layers, channels = [*build_conv_block(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
    for width, blocks in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(blocks):
            layers.append(Bottleneck(channels, width, 2 if block == 0 and width > 64 else 1))
            channels = 4 * width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 1000)).eval()


def get_cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure_cpu_time(job):
    times = []
    for _ in range(3):
        start = get_cpu_seconds()
        job()
        times.append(get_cpu_seconds() - start)
    return min(times)


def measure_command(*arguments):
    return measure_cpu_time(
        lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    )


def main():
    print("| task | pacbounds, s | reference | its time, s |\n|---|--:|---|--:|")
    model, example = build_resnet50(), torch.zeros(1, 3, 224, 224)
    program = torch.export.export(model, (example,))
    export = measure_cpu_time(lambda: torch.export.export(model, (example,)))
    analysis = measure_cpu_time(lambda: str(analyze_program(model, program)))
    weights = pb.from_model(model, example).weights
    print(f"| analyze and print ResNet-50 ({weights:,} weights), after export | {analysis:.2f} ", end="")
    print(f"| torch.export itself | {export:.2f} |")

    rng = np.random.default_rng(0)
    X = rng.normal(size=(10**5, 30))
    y = X[:, 0] + 0.3 * rng.normal(size=10**5) > 0
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[:2000], y[:2000])
    certify_time = measure_cpu_time(lambda: pb.certify(pipeline, test=(X, y), delta=0.05))
    print(f"| certify a pipeline on 100,000 x 30 rows | {certify_time:.3f} ", end="")
    print(f"| its score method | {measure_cpu_time(lambda: pipeline.score(X, y)):.3f} |")

    y_true = rng.integers(10, size=10**6)
    y_pred = np.where(rng.random(10**6) < 0.05, rng.integers(10, size=10**6), y_true)
    with tempfile.TemporaryDirectory() as directory:
        for row_count in 10**3, 10**6:
            file = Path(directory, "predictions.csv")
            file.write_text(
                "id,y,y_hat\n" + "".join(f"{i},{y_true[i]},{y_pred[i]}\n" for i in range(row_count))
            )
            command = "-c", "from pacbounds.cli.app import main; main()", "certify", file
            options = "--label", "y", "--prediction", "y_hat", "--delta", "0.05"
            pacbounds_time = measure_command(*command, *options)
            reference_time = measure_command("-c", PANDAS_AND_SCIPY, file)
            print(f"| certify a CSV of {row_count:,} rows | {pacbounds_time:.2f} ", end="")
            print(f"| pandas and scipy | {reference_time:.2f} |")
        recall_time = measure_command(*command, *options, "--metric", "recall", "--two-sided")
        print(f"| the same, with an interval on the recall of each of ten classes | {recall_time:.2f} | | |")


if __name__ == "__main__":
    main()
