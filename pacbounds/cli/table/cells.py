"""The syntax of one cell: numbers and labels."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

from pacbounds.missing_values import is_missing

type Label = Fraction | str

MAX_FORMULA_LENGTH = 200
BOOLEANS = {"false": Fraction(0), "true": Fraction(1)}

_NUMBER_PATTERN = re.compile(
    r"[+-]?((\d{1,2000}[.,]?|\d{0,2000}[.,]\d{1,2000})(e[+-]?\d{1,3})?|\d{1,2000}/\d{1,2000})", re.I
)
_NUMBER_LIKE = re.compile(r"[(+-]?[.,]?\d[\d\s.,/e+)-]*|NA", re.I)
_FORMULA_PATTERN = re.compile(
    r"(?=.*([\dπ]|pi))(?=.*([a-z]\(|√|[\d)] *[*^]+ *[\d(]|\)/))"
    r"([-+*/^().\d\s√π]|pi|(sqrt|cbrt|cos|sin|tan|exp|ln|log)(?=\())+",
    re.I,
)


def normalize_cell(cell: str) -> str:
    """Strip `cell`, compose its accents and replace the Unicode minus sign."""
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell).strip().replace("−", "-")


def fold_case(text: str) -> str:
    """Return the key by which names are compared, without case, a comment mark or Markdown emphasis."""
    key = unicodedata.normalize("NFKC", text).strip().removeprefix("# ").casefold()
    return key.strip("*`") or key


def parse_number(text: str) -> Fraction | None:
    """Return the exact value of `text`, or None if it is not a number. A comma is a decimal mark."""
    if not _NUMBER_PATTERN.fullmatch(text):
        return None
    try:
        # Decimal parses several times faster than Fraction.
        return Fraction(text) if "/" in text else Fraction(Decimal(text.replace(",", ".")))
    except ZeroDivisionError:
        return None


def is_formula(text: str) -> bool:
    """Return whether `text` is a constant with a function or an operator in it, such as sqrt(3)/2."""
    return len(text) <= MAX_FORMULA_LENGTH and bool(_FORMULA_PATTERN.fullmatch(text))


def is_number_like(cell: str) -> bool:
    """Return whether `cell` is a number, a malformed one or a missing one, and so not a column name."""
    text = normalize_cell(cell)
    return bool(cell and (_NUMBER_LIKE.fullmatch(text) or is_missing(cell) or is_formula(text)))
