"""A matplotlib figure that a notebook displays, without pyplot."""

import io

import matplotlib.figure


class Figure(matplotlib.figure.Figure):
    """A figure with a PNG representation for notebooks."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()
