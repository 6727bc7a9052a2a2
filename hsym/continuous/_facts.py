"""Questions to hsym's calculus and prover, under the hypotheses of one call."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from hsym._ask import bounds, derive, prove
from hsym._ask.questions import listed
from hsym._core.graph import BINDERS, Node, all_of, compare, make, var
from hsym._core.problem import DEFAULT_TIMEOUT
from hsym._core.walk import free_names, operators
from hsym._language.lower import assumptions
from hsym._language.reading import read_formula
from hsym._numeric.exact import fold
from hsym.networks._numbers import Symbols


@dataclass(frozen=True)
class Facts:
    given: tuple[Node, ...] = ()

    @classmethod
    def about(cls, symbols: Symbols, given: Any = (), *, ignoring: Iterable[str] = ()) -> Facts:
        """The hypotheses `given`, and the assumptions on those `symbols` that are not named in `ignoring`."""
        hypotheses = listed(given)
        assumed, integers, _ = assumptions(*(symbols[name] for name in sorted(symbols.keys() - set(ignoring))))
        whole = (make("integer", var(name)) for name in sorted(integers))
        return cls((*map(read_formula, hypotheses), *assumed, *whole))

    def between(self, low: Node, variable: Node, high: Node) -> Facts:
        return Facts((*self.given, compare("le", low, variable), compare("le", variable, high)))

    def prove(self, claim: Node) -> bool:
        return prove(claim, given=self.given).status == "proved"

    def closed_form(self, expression: Node, *, routine: bool = False) -> Node:
        """The value of `expression` if hsym derives one that holds under all of the hypotheses; else `expression`.

        A `routine` derivation is bound to end, and gets all the time that a loaded machine may need.
        """
        if not free_names(expression) and (folded := fold(expression)).op == "const":
            return folded
        return _closed_form(self, expression, routine)

    def greatest_size(self, expression: Node) -> Node | None:
        """The supremum of the absolute value, or a safe constant above it. None if no finite one is found."""
        found = bounds(make("abs", expression), given=self.given)._range.sup
        return None if found.op == "inf" else found


@functools.lru_cache(maxsize=256)
def _closed_form(facts: Facts, expression: Node, routine: bool) -> Node:
    form = derive(expression, given=facts.given, timeout=None if routine else DEFAULT_TIMEOUT)._form
    if form.value is None or operators(form.value) & (BINDERS | {"inf"}):
        return expression
    return form.value if not form.conditions or facts.prove(all_of(*form.conditions)) else expression
