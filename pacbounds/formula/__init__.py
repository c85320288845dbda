"""Formulas: the parser, the table of functions, and the text and LaTeX printers."""
