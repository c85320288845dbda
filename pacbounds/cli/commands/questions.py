"""The questions."""

from typing import Annotated

import typer

from pacbounds.cli import options as o
from pacbounds.cli.output import JsonFlag, LatexFlag, StandaloneFlag, print_result
lazy from pacbounds import questions

FixedCount = Annotated[
    bool, typer.Option("--fixed-count", help="The number of mistakes was fixed before sampling.")
]
TrueError = Annotated[str | None, typer.Option(help="With --power: the true error expected of the model.")]
Power = Annotated[str | None, typer.Option(help="The probability that a test set certifies --error.")]


def run_samples(
    cls: o.Class,
    error: o.Error = None,
    train_error: o.TrainError = None,
    gap: o.Gap = None,
    excess: o.Excess = None,
    true_error: TrueError = None,
    power: Power = None,
    delta: o.Delta = None,
    theorem: o.TheoremName = None,
    learner: o.Learner = None,
    one_sided: o.OneSided = False,
    loss: o.Loss = None,
    tail: o.Tail = None,
    event: o.Event = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """Sample complexity: sufficient and necessary sizes."""
    target = {"error": error, "train_error": train_error, "gap": gap, "excess": excess}
    answer = questions.sample_size(
        cls,
        **target,
        true_error=true_error,
        power=power,
        delta=delta,
        theorem=o.resolve_theorem(theorem, tail, event),
        learner=learner,
        two_sided=not one_sided,
        loss=loss,
    )
    print_result(answer, as_json=as_json, latex=latex, standalone=standalone)


def run_risk(
    cls: o.Class,
    samples: o.Samples = None,
    mistakes: o.Mistakes = None,
    train_error: o.TrainError = None,
    delta: o.Delta = None,
    fixed_count: FixedCount = False,
    digits: o.Digits = None,
    theorem: o.TheoremName = None,
    learner: o.Learner = None,
    loss: o.Loss = None,
    tail: o.Tail = None,
    event: o.Event = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """A generalization bound on the true error."""
    data = {"samples": samples, "mistakes": mistakes, "train_error": train_error, "delta": delta}
    record = o.resolve_theorem(theorem, tail, event)
    answer = questions.risk(
        cls, **data, theorem=record, learner=learner, loss=loss, observed=not fixed_count, digits=digits
    )
    print_result(answer, as_json=as_json, latex=latex, standalone=standalone)


def run_gap(
    cls: o.Class,
    samples: o.Samples = None,
    delta: o.Delta = None,
    digits: o.Digits = None,
    theorem: o.TheoremName = None,
    one_sided: o.OneSided = False,
    loss: o.Loss = None,
    tail: o.Tail = None,
    event: o.Event = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """A uniform bound on the generalization gap."""
    answer = questions.gap(
        cls,
        samples=samples,
        delta=delta,
        theorem=o.resolve_theorem(theorem, tail, event),
        two_sided=not one_sided,
        loss=loss,
        digits=digits,
    )
    print_result(answer, as_json=as_json, latex=latex, standalone=standalone)


def run_failure(
    cls: o.Class,
    samples: o.Samples = None,
    mistakes: o.Mistakes = None,
    train_error: o.TrainError = None,
    error: o.Error = None,
    gap: o.Gap = None,
    digits: o.Digits = None,
    theorem: o.TheoremName = None,
    learner: o.Learner = None,
    one_sided: o.OneSided = False,
    loss: o.Loss = None,
    tail: o.Tail = None,
    event: o.Event = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """The probability of a larger error, or a larger gap."""
    data = {"samples": samples, "mistakes": mistakes, "train_error": train_error, "error": error, "gap": gap}
    record = o.resolve_theorem(theorem, tail, event)
    answer = questions.failure_probability(
        cls, **data, theorem=record, learner=learner, two_sided=not one_sided, loss=loss, digits=digits
    )
    print_result(answer, as_json=as_json, latex=latex, standalone=standalone)


def run_largest_class(
    cls: o.Class,
    samples: o.Samples = None,
    error: o.Error = None,
    train_error: o.TrainError = None,
    gap: o.Gap = None,
    excess: o.Excess = None,
    delta: o.Delta = None,
    theorem: o.TheoremName = None,
    learner: o.Learner = None,
    one_sided: o.OneSided = False,
    loss: o.Loss = None,
    tail: o.Tail = None,
    event: o.Event = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """The largest "phi_net(W)" or the like for these data."""
    target = {"error": error, "train_error": train_error, "gap": gap, "excess": excess, "delta": delta}
    record = o.resolve_theorem(theorem, tail, event)
    answer = questions.largest(
        cls, samples=samples, **target, theorem=record, learner=learner, two_sided=not one_sided, loss=loss
    )
    print_result(answer, as_json=as_json, latex=latex, standalone=standalone)


def run_capacity(
    cls: o.Class,
    samples: o.Samples = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """The VC dimension and growth function of a class."""
    print_result(
        questions.capacity(cls, samples=samples), as_json=as_json, latex=latex, standalone=standalone
    )


COMMANDS = {
    "samples": run_samples,
    "risk": run_risk,
    "gap": run_gap,
    "failure": run_failure,
    "largest": run_largest_class,
    "capacity": run_capacity,
}
