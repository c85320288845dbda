"""The trusted part of the verifier. It imports neither the search, the refuter nor `pacbounds.numeric`.

Each module imports only those above it:

terms, algebra                  a normal form for formulas
facts, intervals                relations to zero; interval arithmetic
functions                       the table of functions
rewriting, points, enclosure    substitution and derivatives; values at a point and over a box
domain, definedness             what is evident from the conditions; where a term is defined
translation, point_check        a claim's text to goals; whether a claim holds at one point
limits, rules                   the inference rules, which reduce a goal to others
steps, replay                   the rules' names and parameters in a certificate; checking a certificate
"""
