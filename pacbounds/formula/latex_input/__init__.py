"""LaTeX to the plain text that `pacbounds.formula.parse` reads. No TeX is run.

The stages are `macros` (tokens and their expansion), `tree` (layout is dropped and brackets are matched),
`terms` (the extent and the name of a symbol) and the grammar: `translator` for relations, and `expressions`,
`symbols` and `operators` below it.
"""
