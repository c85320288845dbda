"""Results build a `Document`, and this package turns it into text, Markdown or LaTeX."""
