"""Trained models: the hypothesis class of a model, and the limits on a metric that its data certify."""

from pacbounds.models.certification import certify, certify_predictions
from pacbounds.models.description import ModelClass, UnsupportedModelError
from pacbounds.models.dispatch import from_model
from pacbounds.models.result import CertifiedError

__all__ = [
    "CertifiedError",
    "ModelClass",
    "UnsupportedModelError",
    "certify",
    "certify_predictions",
    "from_model",
]
