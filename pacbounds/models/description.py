"""The result of analyzing a model: its hypothesis class, with a table of its layers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from string.templatelib import Template

from pacbounds.classes import HypothesisClass
from pacbounds.errors import InputError, NotApplicableError, format_suggestion, quote_value
from pacbounds.rendering.document import Document, ItemList, Paragraph, Table
from pacbounds.rendering.renderable import Json, Renderable
from pacbounds.rendering.text import render_inline_text
from pacbounds.theorems.enums import Loss

_FIXED_IN_ADVANCE = (
    "The model type, its hyperparameters, its input features, its list of classes and all preprocessing "
    "outside the model were fixed before the data were seen."
)
_EXACT_ARITHMETIC = "The model is evaluated in exact arithmetic: its rounding errors are not counted."


class UnsupportedModelError(NotApplicableError):
    """No sound bound is known for the hypothesis class of a model.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.from_model(abs)
    Traceback (most recent call last):
    pacbounds.models.description.UnsupportedModelError: no bound is known for the class of ...
    """

    def __str__(self) -> str:
        return f"{self.args[0]}. A test set works for every model: certify(model, test=(X, y))"


@dataclass(frozen=True)
class Layer:
    """One row of a model's table. Its field names are also JSON keys."""

    name: str
    kind: str
    weights: int
    """The number of weights that no earlier layer has."""
    units: int
    unshared: int = 0
    """The number of weights that it would have without weight sharing."""
    shared: str = ""
    """How its weights are shared, if they are."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModelClass(HypothesisClass, Renderable):
    """A hypothesis class that contains every classifier that training a model could have produced.

    `from_model` returns it, and every question accepts it.

    Attributes
    ----------
    title : str
        The name of the model's type.
    layers : tuple of Layer
        The name, kind, weight count and unit count of each layer or pipeline step.
    notes : tuple of str
        Remarks on how the model's parts were counted.
    unshared : HypothesisClass or None
        The class of the same network without weight sharing.

    Examples
    --------
    >>> import networks
    >>> import pacbounds as pb
    >>> model_class = pb.from_model(networks.convolutional_net(6, [(3, 1)]))
    >>> model_class.weights, model_class.saved
    (9, 12)
    """

    title: str
    layers: tuple[Layer, ...]
    notes: tuple[str, ...] = ()
    unshared: HypothesisClass | None = None

    @cached_property
    def name(self) -> str:
        """The name of the class in answers."""
        return f"from_model({self.title})"

    @property
    def weights(self) -> int:
        """The number of distinct parameters that are counted as fitted."""
        return sum(layer.weights for layer in self.layers)

    @property
    def saved(self) -> int:
        """The number of weights that weight sharing saves."""
        return sum(max(layer.unshared, layer.weights) for layer in self.layers) - self.weights

    def __repr__(self) -> str:
        return str(self)

    def to_document(self) -> Document:
        """Return the table of layers, the VC dimension, the assumptions and the notes."""
        rows = [
            (
                layer.name,
                layer.kind,
                layer.weights,
                layer.shared or ("no" if layer.weights else ""),
                layer.units,
            )
            for layer in self.layers
        ]
        cells = [[t"{cell}" for cell in row] for row in (*rows, ("total", "", self.weights, "", ""))]
        return [
            Paragraph([t"{self.title}: {self.description}."]),
            Table(("layer", "kind", "weights", "shared", "units"), cells, "llrlr"),
            Paragraph(self._describe_capacity()),
            ItemList("Assumptions", self.assumes),
            ItemList("Notes", self.notes),
        ]

    def to_json(self) -> dict[str, Json]:
        """Return the same content as a JSON object."""
        return {
            "model": self.title,
            "description": self.description,
            "layers": [vars(layer) for layer in self.layers],
            "weights": self.weights,
            "saved": self.saved,
            "vc": None if self.learner else self.vc._asdict(),
            "assumptions": list(map(render_inline_text, self.assumes)),
            "notes": list(map(render_inline_text, self.notes)),
        }

    def _describe_capacity(self) -> list[Template]:
        if self.learner:
            return [t"It has no VC dimension, since its centres depend on the data."]
        lower, upper = self.vc
        interval = t"{upper}" if lower == upper else t"between {lower} and {upper}"
        subject = "VC dimension" if self.binary else "VC dimension of its 0-1 loss class"
        subject = "Pseudo-dimension of its losses" if self.loss == Loss.BOUNDED else subject
        lines = [t"{subject}: {t'at least {lower}' if upper is None else interval}."]
        if self.saved:
            lines.append(t"Sharing saves {self.saved} of {self.saved + self.weights} weights.")
            if self.unshared and self.unshared.vc.upper:
                lines[-1] += t" Without it, the upper bound would be {self.unshared.vc.upper}."
        return lines


def build_model_class(
    hypotheses: HypothesisClass,
    title: str,
    layers: Iterable[Layer],
    *,
    fixed: Sequence[str] = (),
    notes: Iterable[str] = (),
    unshared: HypothesisClass | None = None,
) -> ModelClass:
    """Return `hypotheses` as the class of a model. `fixed` names the parts that the user declared fixed."""
    names = ", ".join(fixed).replace("`", "'")  # Backticks would delimit a formula.
    declaration = [f"These parts are independent of the training data: {names}."] if fixed else []
    assumptions = (_FIXED_IN_ADVANCE, *declaration, *hypotheses.assumes, _EXACT_ARITHMETIC)
    hypotheses = replace(hypotheses, assumes=assumptions, constructor_call=None)
    values = {field.name: getattr(hypotheses, field.name) for field in fields(HypothesisClass)}
    return ModelClass(**values, title=title, layers=tuple(layers), notes=tuple(notes), unshared=unshared)


def require_part_names(fixed: Sequence[str], part_names: Sequence[str]) -> None:
    """Raise `InputError` if `fixed` has a name that is not in `part_names`."""
    for name in fixed:
        if name not in part_names:
            suggestion = format_suggestion(name, part_names)
            raise InputError(f"fixed names {quote_value(name)}, which is not a part of the model{suggestion}")
