"""Expansion and counting of monomials, series, and the capacity of polynomials and tensors."""
