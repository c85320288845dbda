"""Text that marks a missing value, in a file or among labels given from Python."""

import re
from collections.abc import Collection

_MISSING_VALUE_PATTERN = re.compile(
    r"|[+-]?(nan|inf|infinity)|n/a|n\.a\.?|\\n|null|[<(\[](na|null|nil|none|missing|undefined|blank|empty)[>)\]]"
    r"|#(n/?[av]|div/0!|(value|ref|num|null|spill|calc|error)!|name\?)|(np|pd)\.(nan|nat?)|(?-i:NaT)"
    r"|#n/a n/a|-?1\.#(ind|inf|qnan)0*|na_(integer|real|character)_",
    re.I,
)
# These mark a missing value in some data sets, and are a class in others.
_AMBIGUOUS_MARKER = re.compile(
    r"na|n[./]?d\.?|none|nil|missing|unknown|undefined|unlabell?ed|not available|tbd|[-–—.…·?_*#/]+"
    r"|={3,}|:-+:?|-+:",  # The rule lines of a plain-text table.
    re.I,
)
_NUMBER_OR_BOOLEAN = re.compile(r"[+-]?[\d.,]+(e[+-]?\d+)?|[*`]*(true|false)[*`]*", re.I)
MISSING_LABEL_FIX = (
    "fill it in, or rename the label if it is a class. Give a missing prediction a label of its own, such as "
    "'abstain', since removing its row would bias the bound"
)


def is_missing(text: str) -> bool:
    """Return whether `text` is empty, or a marker that is never a class."""
    return bool(_MISSING_VALUE_PATTERN.fullmatch(text))


def is_possibly_missing(label: object) -> bool:
    """Return whether `label` is either a class or a missing value, depending on the other labels."""
    return isinstance(label, str) and bool(_AMBIGUOUS_MARKER.fullmatch(label))


def find_missing_marker(labels: Collection[str]) -> str | None:
    """Return a marker among text `labels` whose style no class shares.

    `NA` is a class beside `EU`, and `-` beside `+`. Beside `cat` or `1`, both are missing values.
    """
    names = (
        label for label in labels if not (is_possibly_missing(label) or _NUMBER_OR_BOOLEAN.fullmatch(label))
    )
    styles = set(map(_classify_style, names))
    return next(
        (label for label in labels if is_possibly_missing(label) and _classify_style(label) not in styles),
        None,
    )


def _classify_style(label: str) -> str:
    if not any(map(str.isalnum, label)):
        return "symbol"
    if label.isupper():
        return "two-letter code" if len(label) == 2 else "upper case"
    return "capitalized" if label[0].isupper() else "lower case"
