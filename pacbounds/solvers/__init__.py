"""A theorem and the values of its symbols, to a certified number or a closed form.

The records call these solvers, so this package imports the record types for annotations only.
"""
