"""The results of a run of trials, and Clopper-Pearson intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.special import betainccinv, betaincinv

from networks.errors import NetworkError
from networks.validation import Floats, validate_fraction

# An upper bound on the floating-point error of a true error that is computed in closed form.
ROUNDING_TOLERANCE = 1e-11


def compute_binomial_interval(
    successes: ArrayLike, trials: ArrayLike, alpha: float = 0.05
) -> tuple[Floats, Floats]:
    """Compute the Clopper-Pearson confidence interval for a binomial proportion.

    Parameters
    ----------
    successes, trials : array_like
        Counts, which are broadcast against each other.
    alpha : float, default 0.05
        Each endpoint is on the wrong side of the proportion with probability at most `alpha`/2.

    Returns
    -------
    lower, upper : numpy.ndarray

    Examples
    --------
    >>> print("{:.4f} {:.4f}".format(*compute_binomial_interval(3, 10)))
    0.0667 0.6525
    """
    alpha = validate_fraction(alpha, "alpha")
    try:
        k, n = np.broadcast_arrays(np.asarray(successes, float), np.asarray(trials, float))
    except TypeError, ValueError, OverflowError:
        raise NetworkError("successes and trials must be numbers, or arrays of one shape") from None
    if not np.all((k >= 0) & (k <= n)):
        raise NetworkError("successes must be from 0 to trials")
    lower = np.where(k > 0, betaincinv(np.maximum(k, 1), n - k + 1, alpha / 2), 0.0)
    return lower, np.where(k < n, betainccinv(k + 1, np.maximum(n - k, 1), alpha / 2), 1.0)


@dataclass(frozen=True, eq=False)
class TrialResults:
    """The results at one sample size. Each array has one element per trial, in the order of their indices.

    Attributes
    ----------
    samples : int
        The sample size.
    noise : float
        The probability that a label is flipped, or 0 for a real loss, whose risks include the noise.
    mistakes : numpy.ndarray
        The numbers of misclassified training examples or, for a real loss, the total training losses.
    disagreements : numpy.ndarray
        The probabilities of differing from the noiseless target or, for a real loss, the risks.
    test_counts : numpy.ndarray
        The sizes of the holdout sets, or 0 where the disagreement is exact.

    Examples
    --------
    >>> import networks
    >>> results = networks.run_trials(networks.ThresholdTask(), 100, trials=50)
    >>> len(results), results.is_exact, results.quantile(0.5) < 0.05
    (50, True, True)
    """

    samples: int
    noise: float
    mistakes: NDArray[np.int64 | np.float64]
    disagreements: Floats
    test_counts: NDArray[np.int64]

    @property
    def errors(self) -> Floats:
        """The true errors (risks), including the label noise."""
        return self._add_noise(self.disagreements)

    @property
    def is_exact(self) -> bool:
        """Whether no error was estimated on a holdout set."""
        return not self.test_counts.any()

    def error_intervals(self, alpha: float = 0.05) -> tuple[Floats, Floats]:
        """Return the lower and upper endpoints of a 1 - `alpha` confidence interval for each true error."""
        lower, upper = self.disagreements - ROUNDING_TOLERANCE, self.disagreements + ROUNDING_TOLERANCE
        mask, error_counts = self.test_counts > 0, np.rint(self.disagreements * self.test_counts)
        lower[mask], upper[mask] = compute_binomial_interval(
            error_counts[mask], self.test_counts[mask], alpha
        )
        return self._add_noise(lower.clip(0, 1)), self._add_noise(upper.clip(0, 1))

    def quantile(self, level: float) -> float:
        """Return the smallest true error that a fraction `level` of the trials do not exceed."""
        return float(np.quantile(self.errors, validate_fraction(level, "level"), method="inverted_cdf"))

    def _add_noise(self, disagreements: Floats) -> Floats:
        return self.noise + (1 - 2 * self.noise) * disagreements

    def __len__(self) -> int:
        return len(self.mistakes)

    def __repr__(self) -> str:
        return (
            f"TrialResults({len(self):,} on {self.samples:,} examples, mean error {self.errors.mean():.4g})"
        )
