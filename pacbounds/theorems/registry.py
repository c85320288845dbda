"""The catalogue: every theorem, by name."""

import pkgutil
from importlib import import_module

from pacbounds.errors import InputError, format_suggestion, quote_value
from pacbounds.theorems import families
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import CATALOGUE, Erratum, Theorem
from pacbounds.theorems.source_errata import ERRATA
from pacbounds.validation import validate_string

_FAMILY_ORDER = (
    "growth",
    "phi_nets",
    "multilayer",
    "tails",
    "sample_complexity",
    "lower_bounds",
    "ghost",
    "ghost_tails",
    "ghost_sizes",
    "levels",
    "fixed_hypotheses",
    "uniform_convergence",
    "data_dependent",
)


def _load_families() -> dict[str, tuple[Theorem, ...]]:
    names = dict.fromkeys(
        [*_FAMILY_ORDER, *(module.name for module in pkgutil.iter_modules(families.__path__))]
    )
    modules = (import_module(f"{families.__name__}.{name}") for name in names)
    return {
        module.TITLE: tuple(value for value in vars(module).values() if isinstance(value, Theorem))
        for module in modules
    }


FAMILIES = _load_families()
"""The theorems under each family's title."""
CATALOGUE.update({record.name: record for family in FAMILIES.values() for record in family})


def catalogue() -> list[Theorem]:
    """Return every built-in theorem.

    Returns
    -------
    list of Theorem

    Examples
    --------
    >>> catalogue()[0].name
    'sauer'
    """
    return list(CATALOGUE.values())


def list_guarantees() -> list[Guarantee]:
    """Return the built-in theorems that answer questions."""
    return [record for record in CATALOGUE.values() if isinstance(record, Guarantee)]


def errata() -> list[Erratum]:
    """Return every known error in the two source papers.

    Returns
    -------
    list of Erratum

    Examples
    --------
    >>> len(errata())
    8
    """
    return list(ERRATA)


def theorem(name: str | Theorem) -> Theorem:
    """Look up a theorem in the catalogue.

    Parameters
    ----------
    name : str or Theorem
        A `Theorem` is returned unchanged.

    Returns
    -------
    Theorem

    Raises
    ------
    InputError
        If no theorem has this name.

    Examples
    --------
    >>> theorem("hoeffding").statement
    'P <= 2*H*exp(-2*m*eps^2)'
    """
    if isinstance(name, Theorem):
        return name
    key = validate_string(name, "a theorem's name")
    if key not in CATALOGUE:
        hint = format_suggestion(key, CATALOGUE) or "; `pacbounds theorems` lists them"
        raise InputError(f"there is no theorem named {quote_value(key)}{hint}")
    return CATALOGUE[key]
