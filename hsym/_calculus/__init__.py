"""Closed forms of integrals, limits, sums and derivatives of kinked expressions.

The algorithms are straight-line code over smooth expressions (`terms`), and put every question of sign to a `Case`.
A case that cannot answer either forks on the parameters (`parameters`), shortens the piece being integrated (`sweep`),
or reads an asymptotic expansion (`limits`). `fold` turns the tree of forks back into one short formula.
"""
