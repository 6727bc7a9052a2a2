"""Decides whether a formula or a matrix is positive semidefinite, or conditionally so."""
