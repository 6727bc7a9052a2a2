"""Finds the arguments at which a lemma speaks of a claim's own terms.

Any instance of a proved lemma is true, so a poor match can lose a proof but never make a wrong one.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from hsym._core.deadline import Deadline
from hsym._core.graph import BINDERS, FORMULAS, ZERO, Node, affine, topological, var
from hsym._core.problem import Problem
from hsym._core.walk import collect, free_names, linear_form, substitute, variables

Binding = dict[str, Node]
_MOST_INSTANCES = 48
_MOST_STATES = 1500


def instances_of(lemma: Problem, targets: Sequence[Node], deadline: Deadline, fixed: str = "") -> list[Binding]:
    """The best bindings of the lemma's variables, best first. The variable `fixed` keeps its meaning."""
    names = [name for name in variables(lemma.subject, *lemma.given) if name != fixed]
    present = variables(*targets)
    patterns = _units([collect(lemma.subject), *map(collect, lemma.given)])
    units = _units([collect(target) for target in targets])
    matcher = _Matcher(patterns, units, names, deadline)
    found = [full for partial in matcher.bindings() for full in _completions(partial, names, present)]
    scored = {tuple(b[name] for name in names): b for b in reversed(found)}
    known = set(units)

    def coverage(binding: Binding) -> int:
        deadline.check()
        return sum(collect(substitute(pattern, binding)) in known for pattern in patterns)

    scores = {key: coverage(binding) for key, binding in reversed(scored.items())}
    best = max(scores.values(), default=0)
    ranked = sorted((key for key, score in scores.items() if 4 * score >= 3 * best), key=lambda key: -scores[key])
    same_names = tuple(var(name) for name in names)
    keys = dict.fromkeys([*([same_names] if set(names) <= set(present) else []), *ranked])
    return [dict(zip(names, key, strict=True)) for key in keys][:_MOST_INSTANCES]


def _units(roots: Sequence[Node]) -> list[Node]:
    nodes = topological(*roots, stop=lambda n: n.op in BINDERS)
    return [n for n in nodes if n.args and n.op != "affine" and n.op not in FORMULAS and free_names(n)]


def _completions(partial: Binding, names: list[str], present: list[str]) -> Iterator[Binding]:
    """Variables that no unit fixed keep their name, or take each of the claim's variables."""
    open_names = [name for name in names if name not in partial]
    choices = [[name] if name in present else present[:4] for name in open_names]
    for picked in itertools.islice(itertools.product(*choices), 16):
        yield partial | dict(zip(open_names, map(var, picked), strict=True))
    if not present:
        yield partial | dict.fromkeys(open_names, ZERO)


class _Matcher:
    def __init__(self, patterns: list[Node], units: list[Node], names: list[str], deadline: Deadline) -> None:
        self._patterns, self._names, self._deadline = patterns, frozenset(names), deadline
        self._by_kind: dict[tuple[str, object, int], list[Node]] = {}
        for unit in units:
            self._by_kind.setdefault((unit.op, unit.data, len(unit.args)), []).append(unit)

    def bindings(self) -> Iterator[Binding]:
        """Bindings that no pattern extends, found by matching one pattern at a time."""
        stack: list[Binding] = [{}]
        seen: set[frozenset[tuple[str, Node]]] = set()
        while stack and len(seen) < _MOST_STATES:
            binding = stack.pop()
            wider = list(self._extensions(binding))
            if not wider:
                yield binding
            for candidate in wider:
                if (key := frozenset(candidate.items())) not in seen:
                    seen.add(key)
                    stack.append(candidate)

    def _extensions(self, binding: Binding) -> Iterator[Binding]:
        for pattern in self._patterns:
            if self._open(pattern, binding):
                for unit in self._by_kind.get((pattern.op, pattern.data, len(pattern.args)), []):
                    self._deadline.check()
                    yield from (b for b in self._match_unit(pattern, unit, binding, 3) if len(b) > len(binding))

    def _open(self, pattern: Node, binding: Binding) -> bool:
        return any(name not in binding for name in free_names(pattern) & self._names)

    def _match_unit(self, pattern: Node, unit: Node, binding: Binding, depth: int) -> Iterator[Binding]:
        if (pattern.op, pattern.data, len(pattern.args)) != (unit.op, unit.data, len(unit.args)):
            return
        first = 2 if pattern.op in BINDERS else 0
        commutes = pattern.op in ("mul", "max", "min") and len(unit.args) <= 3
        for order in itertools.permutations(unit.args) if commutes else [unit.args]:
            yield from self._match_all(list(zip(pattern.args, order, strict=True))[first:], binding, depth)

    def _match_all(self, pairs: list[tuple[Node, Node]], binding: Binding, depth: int) -> list[Binding]:
        states = [binding]
        for pattern, term in pairs:
            states = [wider for state in states for wider in self._match(pattern, term, state, depth)]
        return states

    def _match(self, pattern: Node, term: Node, binding: Binding, depth: int) -> Iterator[Binding]:
        terms, constant = linear_form(pattern)
        unknown = [(c, t) for t, c in terms.items() if self._open(t, binding)]
        known = affine([(c, t) for t, c in terms.items() if not self._open(t, binding)], constant)
        rest = collect(term - substitute(known, binding))
        if not unknown:
            yield from [binding] if rest is ZERO else []
        elif len(unknown) == 1 and unknown[0][1].op == "var":
            yield binding | {unknown[0][1].data: collect(rest / unknown[0][0])}
        elif depth and len(unknown) == 1:
            yield from self._match_unit(unknown[0][1], collect(rest / unknown[0][0]), binding, depth - 1)
        elif depth:
            parts, offset = linear_form(rest)
            pieces = [c * t for t, c in parts.items()] + ([ZERO + offset] if offset else [])
            for order in itertools.permutations(pieces) if len(pieces) == len(unknown) <= 3 else []:
                pairs = [(c * t, piece) for (c, t), piece in zip(unknown, order, strict=True)]
                yield from self._match_all(pairs, binding, depth - 1)
