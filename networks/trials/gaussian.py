"""The exact error of a halfspace under standard Gaussian inputs."""

from math import dist, erfc, hypot, sqrt

lazy from scipy.special import owens_t

from networks.validation import Floats

# Replaces 0 in a denominator, where the formula has a finite limit.
_MIN_DENOMINATOR = 1e-100


def compute_halfspace_disagreement(first: Floats, second: Floats) -> float:
    """Return the probability that two halfspaces b + w·x >= 0, given as (b, w), disagree (by Owen's T)."""
    (h, u), (k, v) = _normalize_weights(first), _normalize_weights(second)
    if not any(u) or not any(v):
        p, q = (erfc(-offset / sqrt(2)) / 2 for offset in (h, k))
        return p + q - 2 * p * q
    # Chords give 1 - cos and sin without cancellation at small angles.
    chord, opposite_chord = dist(u, v), dist(u, [-x for x in v])
    if chord > opposite_chord:
        return 1 - compute_halfspace_disagreement(first, -second)
    versine, sine = chord**2 / 2, chord * opposite_chord / 2 or _MIN_DENOMINATOR
    half_mass = owens_t(h, ((k - h) / h + versine) / sine) + owens_t(k, ((h - k) / k + versine) / sine)
    return min(1.0, max(0.0, 2 * float(half_mass) + (h * k < 0)))


def _normalize_weights(weights: Floats) -> tuple[float, list[float]]:
    bias, *normal = weights.tolist()
    if not (length := hypot(*normal)):
        return (100.0 if bias >= 0 else -100.0), normal
    return bias / length or _MIN_DENOMINATOR, [x / length for x in normal]
