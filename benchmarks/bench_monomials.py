"""Counting the monomials of the depth-3 sum-of-squares pyramid with biases."""

import sympy as sp
from harness import Case
from sympy.core.cache import clear_cache

import hsym

MONOMIALS = 3638


def check(count):
    if count != MONOMIALS:
        raise RuntimeError(f"Counted {count} monomials, not {MONOMIALS}.")


def prepare():
    pyramid = hsym.polynomials.pyramid(3, weights=range(1, 15), biases=range(1, 8))

    def ours():
        check(hsym.count_monomials(pyramid))

    def theirs():
        clear_cache()
        check(len(sp.expand(pyramid).args))

    return ours, theirs


CASES = [Case(name="monomials of the depth-3 pyramid with biases", peer="SymPy expand", target=100, prepare=prepare)]
