"""Estimates the width of typeset mathematics, in em, and breaks a formula that is too wide into lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

PAGE_WIDTH = 37.0
"""A text block of 370 pt at 10 pt. Those of the usual one-column styles are 345 pt to 470 pt."""

_TOKEN_PATTERN = re.compile(
    r"\\left(?:\\[a-z]+|\\.|[^a-z])|\\right(?!arrow)(?:\\[a-z]+|\\.|[^a-z])|\\[A-Za-z]+|\\.|.", re.DOTALL
)
_ARGUMENT_COUNTS = {r"\frac": 2, r"\binom": 2, r"\sqrt": 1, "^": 1, "_": 1}
_RELATIONS = frozenset({"=", "<", ">", r"\leq", r"\geq", r"\le", r"\ge", r"\neq", r"\approx"})
_WIDTHS = (
    dict.fromkeys(_RELATIONS, 1.35)
    | dict.fromkeys(["+", "-", r"\times"], 1.25)
    | dict.fromkeys([r"\exp", r"\min", r"\max", r"\log", r"\sum", r"\prod"], 1.8)
    | dict.fromkeys([" ", r"\text", r"\textit", r"\mathrm", r"\mathcal", r"\hat", r"\widehat", r"\bar"], 0.0)
    | dict.fromkeys(["(", ")", "[", "]", ",", ".", "|", r"\,"], 0.4)
    | {r"\ln": 1.1, r"\cdot": 0.75, r"\quad": 1.0, "m": 0.9, "W": 1.1, "M": 1.1}
)
_SCRIPT_SCALE = 0.72
_PRODUCT_COST = 3.0


class _Box(NamedTuple):
    """A token with its arguments, a group, or delimiters with their content."""

    opening: str
    arguments: tuple[tuple[_Box, ...], ...] = ()
    closing: str = ""

    def __str__(self) -> str:
        return (
            self.opening + "".join(str(box) for argument in self.arguments for box in argument) + self.closing
        )


def _parse_boxes(tokens: Iterator[str]) -> tuple[tuple[_Box, ...], str]:
    """Return the boxes up to a closing brace or delimiter, and that token."""
    boxes: list[_Box] = []
    for token in tokens:
        if token == "}" or re.match(r"\\right(?!arrow)", token):
            return tuple(boxes), token
        boxes.append(_parse_box(token, tokens))
    return tuple(boxes), ""


def _parse_box(token: str, tokens: Iterator[str]) -> _Box:
    if token == "{" or re.match(r"\\left(?!arrow|rightarrow)", token):
        content, closing_token = _parse_boxes(tokens)
        return _Box(token, (content,), closing_token)
    return _Box(
        token, tuple((_parse_box(next(tokens, ""), tokens),) for _ in range(_ARGUMENT_COUNTS.get(token, 0)))
    )


def _measure_boxes(boxes: tuple[_Box, ...], *, is_in_fraction: bool = False) -> float:
    total = 0.0
    for box in boxes:
        widths = [
            _measure_boxes(part, is_in_fraction=is_in_fraction or box.opening == r"\frac")
            for part in box.arguments
        ]
        if not widths:
            total += _WIDTHS.get(box.opening, 0.8 if box.opening.isupper() else 0.55)
        elif box.opening in ("^", "_") or (is_in_fraction and box.opening == r"\frac"):
            total += _SCRIPT_SCALE * max(widths)
        else:
            total += max(widths) + {"{": 0.0, r"\frac": 0.25, r"\sqrt": 1.0}.get(box.opening, 1.6)
    return total


def estimate_width(source: str) -> float:
    """Return the width of `source` in display style."""
    return _measure_boxes(_parse_boxes(iter(_TOKEN_PATTERN.findall(source)))[0])


def estimate_text_width(source: str) -> float:
    """Return the width of text with mathematics between dollar signs."""
    pieces = re.split(r"(?<!\\)\$", source)
    return sum(0.47 * len(text.replace("\\", "")) for text in pieces[::2]) + sum(
        map(estimate_width, pieces[1::2])
    )


def _expand_boxes(boxes: tuple[_Box, ...], width: float, depth: int) -> Iterator[tuple[_Box, int]]:
    """Yield `boxes` and their depths, with those wider than `width` rewritten so that they can be broken."""
    for index, box in enumerate(boxes):
        if not box.arguments or _measure_boxes((box,)) <= width:
            yield box, depth
        elif box.opening.startswith(r"\left"):
            yield _Box(box.opening.replace(r"\left", r"\Bigl")), depth
            yield from _expand_boxes(box.arguments[0], width, depth + 1)
            yield _Box(box.closing.replace(r"\right", r"\Bigr")), depth
        elif box.opening == "{" and not (index and boxes[index - 1].opening.startswith("\\")):
            yield from _expand_boxes(box.arguments[0], width, depth)
        elif box.opening in (r"\frac", r"\sqrt"):
            yield from _expand_boxes(_rewrite_with_parentheses(box, width), width, depth)
        else:
            yield box, depth


def _rewrite_with_parentheses(box: _Box, width: float) -> tuple[_Box, ...]:
    """Return a root as a power, or a fraction as a product."""
    first_box, *other_boxes = (_Box(r"\left(", (argument,), r"\right)") for argument in box.arguments)
    if not other_boxes:
        return first_box, _Box("^{1/2}")
    if _measure_boxes(box.arguments[1]) <= width - 1:
        return _Box(r"\frac", ((_Box("{1}"),), box.arguments[1])), _Box(" "), first_box
    return first_box, _Box(" "), other_boxes[0], _Box("^{-1}")


def estimate_unbreakable_width(source: str) -> float:
    """Return the width of the widest part of `source` that a line break would have to rewrite."""
    return max(
        (_measure_boxes((box,)) for box in _parse_boxes(iter(_TOKEN_PATTERN.findall(source)))[0]), default=0.0
    )


def allow_breaks(source: str, width: float) -> str:
    """Return `source` in a form in which TeX can break every part that is wider than `width`."""
    if len(source) < 2 * width:
        return source
    boxes = _parse_boxes(iter(_TOKEN_PATTERN.findall(source)))[0]
    return "".join(str(box) for box, _ in _expand_boxes(boxes, width, 0))


def break_lines(source: str, width: float) -> list[str]:
    """Return `source` as lines of about `width` at most. A break is as far outside brackets as fits."""
    boxes = _parse_boxes(iter(_TOKEN_PATTERN.findall(source)))[0]
    if _measure_boxes(boxes) <= width:
        return [source]
    pending_boxes = list(_expand_boxes(boxes, width - 1, 0))
    lines: list[str] = []
    while pending_boxes:
        used_width, candidates = 0.0, []
        for index, (box, depth) in enumerate(pending_boxes):
            if (
                used_width > 1
                and (
                    cost := _get_break_cost(
                        pending_boxes[index - 1][0], box, pending_boxes[max(index - 2, 0)][0]
                    )
                )
                is not None
            ):
                candidates.append((cost + depth - 4 * used_width / width, index))
            used_width += _measure_boxes((box,))
            if used_width > width and candidates:
                end = min(candidates)[1]
                break
        else:
            end = len(pending_boxes)
        line = "".join(str(box) for box, _ in pending_boxes[:end]).strip()
        starts_factor = (
            bool(lines) and _get_break_cost(_Box(" "), pending_boxes[0][0], _Box("x")) == _PRODUCT_COST
        )
        is_list_item = bool(lines) and lines[-1].endswith((",", r"\quad"))
        lines.append(
            rf"{{}}\cdot {line}" if starts_factor and not is_list_item else f"{{}}{line}" if lines else line
        )
        pending_boxes = pending_boxes[end:]
    return lines


def _get_break_cost(previous: _Box, box: _Box, second_previous: _Box) -> float | None:
    """Return the cost of a break before `box`, or None. The printer spaces operators and factors."""
    if previous.opening != " " or box.opening == " ":
        return None
    if box.opening in _RELATIONS or second_previous.opening in (",", r"\quad"):
        return 0.0
    if box.opening in ("+", "-", r"\cdot"):
        return _PRODUCT_COST - 0.5 if box.opening == r"\cdot" else 0.5
    is_factor = box.opening.startswith((r"\frac", r"\sqrt", r"\left", r"\Bigl", r"\exp", r"\ln", r"\log"))
    ends_factor = (
        bool(second_previous.arguments)
        or second_previous.opening.isalnum()
        or second_previous.opening.startswith(r"\Bigr")
    )
    return _PRODUCT_COST if is_factor and ends_factor and second_previous.opening != "_" else None
