"""A result as a statement and its argument, in blocks of prose and mathematics that LaTeX and HTML both render."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from hsym._core.errors import HsymError
from hsym._core.graph import FORMULAS, TRUE, Node, affine, all_of, compare, conjuncts, make
from hsym._core.problem import Point, Step
from hsym._core.walk import linear_form, operators, variables
from hsym._results.lettering import name
from hsym._results.question import Question, Wording
from hsym._results.text import decimal_text, shorten
from hsym._results.typeset import Typesetter, formula
from hsym._results.values import Bounds, Derivation
from hsym._results.verdict import Verdict

_MOST_NAMES, _MOST_STEPS, _LONGEST_INLINE = 8, 40, 30
TRUST_MEANINGS = {
    "checker": "a replay in exact rationals",
    "intervals": "rigorous interval arithmetic",
    "solver": "the solver z3",
    "algebra": "symbolic calculus and rewriting",
    "cited": "a theorem from the literature",
}


@dataclass(frozen=True)
class Math:
    latex: str


Inline = str | Math


@dataclass(frozen=True)
class Grid:
    rows: tuple[tuple[Inline, ...], ...]


# A list is a paragraph, and `Math` on its own is displayed.
Block = list[Inline] | Math | Grid


@dataclass(frozen=True)
class Exposition:
    """`gist` is the one formula that says the most, if there is one."""

    status: str
    statement: list[Block]
    argument: list[Block]
    gist: str = ""


def exposition(result: Verdict | Derivation | Bounds) -> Exposition:
    if isinstance(result, Verdict):
        return _of_verdict(result)
    return _of_derivation(result) if isinstance(result, Derivation) else _of_bounds(result)


def _trust_sentence(trusts: Sequence[str]) -> list[Block]:
    return [["This rests on ", *_listed([TRUST_MEANINGS[kind] for kind in trusts]), "."]] if trusts else []


def _wording(question: Question) -> Wording:
    return question.wording or Wording(question.problem.subject, question.problem.given)


def _of_verdict(verdict: Verdict) -> Exposition:
    outcome = verdict._outcome
    statement: list[Block]
    if verdict._question is None:
        statement, gist = [_phrase(verdict._phrase or (verdict.statement,))], ""
    else:
        statement, gist = _statement(verdict._question, _wording(verdict._question).subject)
    argument = _steps(outcome.steps)
    if outcome.status == "refuted" and verdict._question is not None:
        argument = _counterexample(verdict) + argument
    elif outcome.reason and outcome.reason not in "".join(outcome.steps):
        argument.append([outcome.reason])
    return Exposition(outcome.status, statement, argument + _trust_sentence(outcome.trusts), gist)


def _counterexample(verdict: Verdict) -> list[Block]:
    point, advice = verdict._outcome.point, verdict._advice
    how = "undefined" if verdict._undefined else "false"
    sentence: list[Inline] = [f"The claim is {how}", *([" at ", *_point_parts(point)] if point else [])]
    if advice.sides and not verdict._undefined:
        sentence += [", where its two sides are ", _number(advice.sides[0]), " and ", _number(advice.sides[1])]
    blocks: list[Block] = [[*sentence, f". {verdict._outcome.reason}".rstrip()]]
    if advice.failure_set is TRUE:
        blocks.append(["It fails everywhere."])
    elif advice.failure_set:
        blocks += [["It fails exactly where"], Math(formula(advice.failure_set))]
    if advice.best:
        blocks += [
            [f"The best {advice.best.kind} is ", _number(advice.best.constant), ":"],
            Math(formula(advice.best.claim)),
        ]
    return blocks


def _of_derivation(derivation: Derivation) -> Exposition:
    form, subject = derivation._form, _wording(derivation._question).subject
    argument = _steps(form.steps) + ([[form.reason]] if form.reason else []) + _trust_sentence(form.trusts)
    if form.value is None:
        gist = formula(subject)
        opening = "This has no finite value:" if form.divergent else "No closed form was found for"
        return Exposition("divergent" if form.divergent else "unknown", [[opening], Math(gist)], argument, gist)
    value, question = form.value, derivation._question
    if form.restated:
        wording = _wording(question)
        defined = {head.data for head, _ in wording.definitions}
        added = [(head, body) for head, body in form.restated.definitions if head.data not in defined]
        question = replace(question, wording=replace(wording, definitions=(*wording.definitions, *added)))
        value = form.restated.value
    if derivation._remainder is not None:
        terms, constant = linear_form(value)
        ordered = [(c, term) for term, c in reversed(terms.items())]
        value = affine([*ordered, (1, make("call", derivation._remainder, data="O"))], constant)
    statement, gist = _statement(question, make("eq", subject, value), form.conditions)
    return Exposition("derived", statement, argument, gist)


def _of_bounds(bounds: Bounds) -> Exposition:
    found, subject = bounds._range, _wording(bounds._question).subject
    sides = ((found.inf, found.argmin), (found.sup, found.argmax))
    low, high = ("lt" if value.op == "inf" or (found.exact and point is None) else "le" for value, point in sides)
    statement, gist = _statement(
        bounds._question, all_of(compare(low, found.inf, subject), compare(high, subject, found.sup))
    )
    for word, (value, point) in zip(("lower", "upper"), sides, strict=True):
        if point:
            statement.append([f"The {word} bound ", _number(value), " is attained at ", *_point_parts(point), "."])
        elif found.exact and value.op != "inf" and point is None:
            statement.append([f"The {word} bound ", _number(value), " is sharp, and not attained."])
    argument = _steps(found.steps) + ([[found.reason]] if found.reason else []) + _trust_sentence(found.trusts)
    return Exposition("exact bounds" if found.exact else "outer bounds", statement, argument, gist)


def _statement(question: Question, claim: Node, conditions: Sequence[Node] = ()) -> tuple[list[Block], str]:
    wording, problem = _wording(question), question.problem
    given = conjuncts(*wording.given, *conditions)
    typeset = Typesetter(claim, *given, *(part for pair in wording.definitions for part in pair))
    blocks: list[Block] = []
    if wording.definitions:
        blocks += [["Let"], *(Math(f"{typeset(head)} = {typeset(body)}") for head, body in wording.definitions)]

    names = variables(problem.subject, *problem.given)
    whole, real = ([n for n in names if (n in problem.integers) == wanted] for wanted in (True, False))
    groups = [(kind, group) for kind, group in (("whole", whole), ("real", real)) if group]
    opening: list[Inline] = []
    for kind, group in groups:
        opening += [f" and all {kind} " if opening else f"For all {kind} ", Math(_names(group))]
    if given:
        hypotheses = [Math(formula(h)) for h in wording.given[:_MOST_NAMES]]
        hypotheses += [Math(formula(c)) for c in conditions]
        more = [f"{len(wording.given) - _MOST_NAMES} more hypotheses"] * (len(wording.given) > _MOST_NAMES)
        opening += [" with " if opening else "If ", *_listed([*hypotheses, *more])]
    blocks += [[*opening, ","]] if opening else []
    blocks.append(Math(typeset(claim)))

    if parts := typeset.definitions:
        sample = typeset.sample()
        blocks += [["where"], *map(Math, sample)]
        blocks += [[f"and so on, for {len(parts)} units in all."]] * (len(parts) > len(sample))
    return blocks, typeset(claim)


def _names(names: list[str]) -> str:
    shown = [name(n) for n in names]
    return ", ".join(shown if len(shown) <= _MOST_NAMES else [*shown[:2], r"\ldots", shown[-1]])


def _listed(items: Sequence[Inline]) -> list[Inline]:
    parts: list[Inline] = []
    for i, item in enumerate(items):
        parts += [item] if not i else [" and " if i == len(items) - 1 else ", ", item]
    return parts


def _number(node: Node) -> Math:
    decimal = decimal_text(node)
    mantissa, _, exponent = decimal.partition("e")
    near = f"{mantissa} \\cdot 10^{{{int(exponent)}}}" if exponent else decimal
    return Math(formula(node) + (f" \\approx {near}" if near else ""))


def _point_parts(point: Point) -> list[Inline]:
    coordinates: list[Inline] = [Math(f"{name(n)} = {_number(v).latex}") for n, v in sorted(point.items())]
    rest = len(coordinates) - 2 * _MOST_NAMES
    return _listed(coordinates if rest <= 0 else [*coordinates[: 2 * _MOST_NAMES], f"{rest} more"])


def _phrase(parts: Sequence[str | Node]) -> list[Inline]:
    return [part if isinstance(part, str) else Math(formula(part)) for part in parts]


def _steps(steps: Sequence[Step]) -> list[Block]:
    blocks: list[Block] = []
    for step in steps[:_MOST_STEPS]:
        shown = _typeset_any(step.formula)
        said = _phrase(step.phrase or [shorten(step.text if shown else step.split("\n")[0], 600)])
        if len(shown) > _LONGEST_INLINE:
            blocks += [said, Math(shown)]
        else:
            blocks.append([*said, " ", Math(shown), "."] if shown else said)
        if step.table:
            blocks.append(Grid((step.table[0], *(tuple(map(_cell, row)) for row in step.table[1:]))))
    return blocks + [[f"({len(steps) - _MOST_STEPS} more steps.)"]] * (len(steps) > _MOST_STEPS)


def _typeset_any(value: Any) -> str:
    from hsym._language.reading import read

    try:
        return "" if value is None else formula(read(value))
    except HsymError:
        return ""


def _cell(text: str) -> Inline:
    """A table holds plain text. What reads as a formula, or as a list of conditions, is typeset."""
    from hsym._language.reading import read

    for attempt in (text, text.replace(", ", " and ")):
        try:
            node = read(attempt)
        except HsymError:
            continue
        if node.op in FORMULAS or operators(node) != {"var"} or len(text) <= 3:
            return Math(formula(node).replace(r" \;\text{ and }\; ", r",\; "))
    return text
