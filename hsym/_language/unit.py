"""The base class that keeps deep networks fast as SymPy expressions.

Instances are interned, and compare by a digest of their content, so equality never walks below a unit. Substitution,
differentiation and evaluation go through the units bottom-up, each once.
"""

from __future__ import annotations

import hashlib
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import mpmath
import sympy as sp

from hsym._core.errors import InputError
from hsym._language.dag import as_sympy, as_written, content_digest, postorder

_SMALL = 60  # the size, as a tree, up to which SymPy's own methods are used
_interned: weakref.WeakValueDictionary[tuple[type, bytes], Unit] = weakref.WeakValueDictionary()
_in_progress: ContextVar[tuple[object, dict[Unit, Any]] | None] = ContextVar("in_progress", default=None)


def _down_to_units(expression: Any) -> Any:
    return () if isinstance(expression, Unit) else expression.args


class Unit(sp.Function):  # type: ignore[misc]
    is_commutative = True

    _digest: bytes
    _free: frozenset[Any]
    _below: tuple[Unit, ...]
    _size: int
    _closed: bool

    def __new__(cls, *args: Any, evaluate: bool | None = None) -> Any:
        args = tuple(as_sympy(arg, f"An argument of {cls.__name__}") for arg in args)
        cls._check(args)
        if sp.core.parameters.global_parameters.evaluate if evaluate is None else evaluate:
            value = cls.eval(*args)
            if value is not None:
                return value
        unit = sp.Basic.__new__(cls, *args)
        unit._summarise()
        unit = _interned.setdefault((cls, unit._digest), unit)
        if evaluate is not False and all(arg.is_Number for arg in args) and any(arg.is_Float for arg in args):
            return unit._eval_evalf(max(arg._prec for arg in args if arg.is_Float)) or unit
        return unit

    @classmethod
    def _check(cls, args: tuple[Any, ...]) -> None:
        if len(args) != 1 or not isinstance(args[0], sp.Expr):
            raise InputError(f"{cls.__name__} takes one real expression. Write {cls.__name__}(x).")

    def _summarise(self) -> None:
        digests: dict[int, bytes] = {}
        sizes: dict[int, int] = {}
        free: set[Any] = set()
        below = []
        plain = closed = True
        for part in postorder(self.args, _down_to_units):
            if isinstance(part, Unit):
                digests[id(part)], sizes[id(part)] = part._digest, part._size
                below.append(part)
                free |= part._free
                closed &= part._closed
                continue
            digests[id(part)] = content_digest(part, digests)
            sizes[id(part)] = min(1 + sum([sizes[id(a)] for a in part.args]), _SMALL + 1)
            if part.is_Symbol:
                free.add(part)
            elif not (part.is_Rational or part.is_Mul or part.is_Add):
                plain &= not (
                    hasattr(type(part), "bound_symbols") or isinstance(part, sp.Limit | sp.CRootOf | sp.Indexed)
                )
                closed &= not isinstance(part, sp.core.function.AppliedUndef)
        if not plain:
            free = set().union(*(arg.free_symbols for arg in self.args))
        content = b",".join([type(self).__name__.encode(), *(digests[id(arg)] for arg in self.args)])
        self._digest = hashlib.blake2b(content, digest_size=20).digest()
        self._free, self._below, self._closed = frozenset(free), tuple(below), closed and not free
        self._size = min(1 + sum(sizes[id(arg)] for arg in self.args), _SMALL + 1)
        self.nargs = type(self).nargs

    # ---- Identity ----

    def _hashable_content(self) -> tuple[bytes]:
        return (self._digest,)

    def sort_key(self, order: Any = None) -> Any:
        if self._size <= _SMALL:
            return super().sort_key(order=order)
        stand_in = sp.Symbol(self._digest.hex()).sort_key()
        return self.class_key(), (1, (stand_in,)), sp.S.One.sort_key(), sp.S.One

    @property
    def free_symbols(self) -> set[Any]:
        return set(self._free)

    @property
    def is_number(self) -> bool:
        return self._closed

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        def is_opened(part: Any) -> bool:
            return isinstance(part, Unit | sp.Add | sp.Mul | sp.Pow)

        order = postorder([self], lambda part: part.args if is_opened(part) else ())
        place = {id(part): i for i, part in enumerate(order)}
        return _from_rows, ([(type(p), [place[id(a)] for a in p.args]) if is_opened(p) else p for p in order],)

    # ---- Walks ----

    def _bottom_up(
        self, key: object, step: Callable[[Unit], Any], wanted: Callable[[Unit], bool] = lambda unit: True
    ) -> Any:
        """`step(self)`, after `step` of each wanted unit below it, so that SymPy's recursion finds those done."""
        current = _in_progress.get()
        done = current[1] if current and current[0] == key else {}
        if self not in done:
            token = _in_progress.set((key, done))
            try:
                for unit in postorder([self], lambda u: [v for v in u._below if v not in done and wanted(v)]):
                    done[unit] = step(unit)
            finally:
                _in_progress.reset(token)
        return done[self]

    def _subs(self, old: Any, new: Any, **hints: Any) -> Any:
        def wanted(unit: Unit) -> bool:
            return not old.is_Symbol or old in unit._free

        def step(unit: Unit) -> Any:
            return new if unit is old else unit.func(*(arg._subs(old, new, **hints) for arg in unit.args))

        return self._bottom_up(("subs", old, new), step, wanted) if wanted(self) else self

    def _xreplace(self, rule: Any) -> tuple[Any, bool]:
        result: tuple[Any, bool] = self._bottom_up(("xreplace", id(rule)), lambda u: sp.Basic._xreplace(u, rule))
        return result

    def doit(self, **hints: Any) -> Any:
        return self._bottom_up(("doit", hints), lambda unit: sp.Basic.doit(unit, **hints))

    def _eval_derivative(self, symbol: Any) -> Any:
        def step(unit: Unit) -> Any:
            inner = [_derivative(arg, symbol) for arg in unit.args]
            return sp.Add(*(unit.fdiff(i) * d for i, d in enumerate(inner, 1) if d is not sp.S.Zero))

        return self._bottom_up(("diff", symbol), step)

    def _eval_evalf(self, prec: int) -> Any:
        if not self._closed:
            return None
        # Every level asks the one below for more bits. One generous precision for all keeps the work linear.
        current = _in_progress.get()
        nested = current is not None and current[0] == "evalf" and self._size > _SMALL
        bits = prec + (64 if self._size <= _SMALL else 256)

        def step(unit: Unit) -> Any:
            args = [arg.evalf(mpmath.libmp.prec_to_dps(bits)) for arg in unit.args]
            if not all(arg.is_Number and arg.is_finite for arg in args):
                return None
            with mpmath.workprec(bits):
                value = unit._value(*(arg._to_mpmath(bits) for arg in args))
                return None if value is None else sp.Float(value, precision=bits)

        value = step(self) if self._size <= _SMALL else self._bottom_up("evalf", step, lambda u: u._size > _SMALL)
        return value if value is None or nested else sp.Float(value, precision=prec)

    def _value(self, *args: Any) -> Any:
        """The value at mpmath numbers, or None if there is none."""
        raise NotImplementedError


def _derivative(expression: Any, symbol: Any) -> Any:
    """SymPy's `diff` asks for assumptions at every term, which costs more than a weighted sum does."""
    if isinstance(expression, Unit):
        return expression._eval_derivative(symbol)
    if expression.is_Add:
        return sp.Add(*(_derivative(term, symbol) for term in expression.args))
    if expression.is_Mul and len(expression.args) == 2 and expression.args[0].is_Number:
        inner = _derivative(expression.args[1], symbol)
        return sp.Mul(expression.args[0], inner, evaluate=not inner.is_Add)
    return expression.diff(symbol)


def _from_rows(rows: list[Any]) -> Any:
    built: list[Any] = []
    for row in rows:
        if type(row) is not tuple:
            built.append(row)
            continue
        kind, args = row[0], [built[i] for i in row[1]]
        built.append(kind(*args, evaluate=False) if issubclass(kind, Unit) else as_written(kind, args))
    return built[-1]
