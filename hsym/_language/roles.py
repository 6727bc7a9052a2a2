"""Decide from the context what each token is: a call or a factor, a variable or Euler's number."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from itertools import pairwise

from hsym._language import latex
from hsym._language.brackets import ENDS_OPERAND, match_brackets
from hsym._language.scanner import Token
from hsym._language.vocabulary import CONSTANTS, GREEK, PREFIX_FUNCTIONS, builtin_name

TWO_MEANINGS_OF_E = (
    "e is a variable in one place, and the base of an exponential in another. "
    "Write exp(1) for Euler's number, or give the variable another name."
)
_USUAL_FUNCTIONS = frozenset({"f", "g", "h", "F", "G", "phi", "Phi", "psi"})
_FACTORS = frozenset({"NAME", "CALL", "OPEN", "EULER", "FUNCTION"})


def assign_roles(tokens: list[Token], defined: Mapping[str, bool], *, tex: bool) -> list[Token]:
    """The tokens that the grammar reads. `defined` tells, for each name with a meaning, whether it is a function."""
    kinds = {token.type for token in tokens}
    if kinds & {"CASES", "LAYOUT", "AMPERSAND", "ROW"}:
        tokens = latex.open_environments(tokens)
    if tex:
        tokens = latex.split_letters(tokens, defined)
    if "FRAC" in kinds:
        tokens = latex.mark_derivatives(latex.split_digits(tokens))
    if "INT" in kinds:
        tokens = latex.mark_differentials(tokens)
    match_brackets(tokens)
    tokens = _mark_indices_and_sides(tokens)
    if "e" not in defined:
        _mark_euler(tokens)
    _mark_functions(tokens, defined, tex=tex)
    if not tex:
        _refuse_two_lines(tokens)
    _refuse_run_together(tokens, defined)
    return tokens


def _shape(tokens: list[Token], start: int, length: int) -> str:
    """A short stretch of tokens as text to match, with 0 for a whole number and x for a name."""
    return "".join(
        "x" if t.type == "NAME" else ("0" if t.text.isdigit() else ".") if t.type == "NUMBER" else t.text[0]
        for t in tokens[start : start + length]
    )


def _mark_indices_and_sides(tokens: list[Token]) -> list[Token]:
    """Make one token of the `[0]` in `f(x)[0]`, and of the side in `Limit(f, x, 0+)`."""
    result: list[Token] = []
    in_limit: list[bool] = []
    for token in tokens:
        if token.type == "OPEN":
            named = bool(result) and result[-1].type == "NAME" and result[-1].text.lower() == "limit"
            in_limit.append(named or (len(result) > 1 and result[-2].type == "LIM"))
        elif token.type == "CLOSE":
            if in_limit.pop() and result[-1].type in ("ADD", "POST") and result[-1].text in "+-":
                side = result.pop()
                if (result[-1].type, result[-1].text, side.text) == ("ADD", "+", "-"):
                    side = result.pop().like("SIDE", "+-")
                result += [side.like("COMMA", ",")] * (result[-1].type != "COMMA") + [side.like("SIDE", side.text)]
            elif token.text == "]" and len(result) > 2 and result[-3].type in ENDS_OPERAND:
                if _shape(result, len(result) - 2, 2) in ("[0", "[x"):
                    index = result.pop()
                    token = result.pop().like("INDEX", index.text)
            elif token.text == "}" and len(result) > 4 and _shape(result, len(result) - 5, 5) in ("^{(0)", "^{(x)"):
                raise result[-5].error("A superscript in brackets is a label, not a power. Write it as a subscript.")
        result.append(token)
    return result


def _mark_euler(tokens: list[Token]) -> None:
    """`e^x` is the exponential. Anywhere else, and in `e^2`, `e` is a variable."""
    bases, others = uses_of_e(tokens)
    if bases and others:
        raise others[0].error(TWO_MEANINGS_OF_E)
    for token in bases:
        token.type = "EULER"


def uses_of_e(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """The bases of exponentials, and the variables."""
    bases, others = [], []
    for place, token in enumerate(tokens):
        if token.type == "NAME" and token.text == "e" and not token.literal:
            after = _shape(tokens, place + 1, 4)
            if after.startswith("^") and not re.match(r"\^(0(?!x)|[({]0[)}])", after):
                bases.append(token)
            else:
                others.append(token)
    return bases, others


def _mark_functions(tokens: list[Token], defined: Mapping[str, bool], *, tex: bool) -> None:
    """`x(1 - x)` is a product, since `x` also stands alone. A name that never does is taken for a function."""
    names = []
    for place, token in enumerate(tokens):
        if token.type == "NAME":
            following = tokens[place + 1] if place + 1 < len(tokens) else token
            bracket = following.text if following.type == "OPEN" and following.text in "([{" else ""
            script = place > 0 and (
                tokens[place - 1].type == "ROOT" or (tex and tokens[place - 1].type in ("POW", "SUB"))
            )
            # In `f^2(x)` and `f^{-1}(x)` the name does not stand alone either.
            powered = following.type == "POW" and _looks_applied(token, _shape(tokens, place + 1, 8), defined)
            names.append((token, "" if script and not _is_function(token, defined) else bracket, powered))
    alone = {token.text for token, bracket, powered in names if bracket in ("", "{") and not powered}
    for token, bracket, powered in names:
        if _is_function(token, defined):
            if bracket:
                token.type = "CALL"
            elif (
                powered
                or token.text in defined
                or builtin_name(token.text) in PREFIX_FUNCTIONS | {"log_"}
                or (token.written.startswith("\\") and token.text not in GREEK)
            ):
                token.type = "FUNCTION"
        elif token.text not in alone and token.text not in defined and (token.literal or token.text not in CONSTANTS):
            if bracket in ("(", "["):
                token.type = "CALL"
            elif powered:
                token.type = "FUNCTION"
    called = {token.text for token, _, _ in names if token.type == "CALL"}
    for token, _, _ in names:
        if token.type == "NAME" and token.text in called and not token.literal:
            raise token.error(f"{token.text} is used as a function and as a variable. Rename the variable, or write *.")


def _looks_applied(name: Token, after: str, defined: Mapping[str, bool]) -> bool:
    """`f^2(x + 1)` and `a^2(x)` do, and `a^2(1 - x)` does not."""
    match = re.match(r"\^(?:0|\{-?0\})\((.\))?", after)
    return bool(match and (match[1] or name.text in _USUAL_FUNCTIONS or _is_function(name, defined)))


def _is_function(token: Token, defined: Mapping[str, bool]) -> bool:
    if token.text in defined:
        return defined[token.text]
    stem = token.text.rstrip("'")
    return defined.get(stem, False) or (not token.literal and bool(builtin_name(stem)))


def _refuse_two_lines(tokens: list[Token]) -> None:
    for left, right in pairwise(tokens):
        if left.type in ENDS_OPERAND and right.type in _FACTORS and "\n" in left.source[left.end : right.start]:
            raise right.error("This line would multiply the one before. Join them with an operator, or with 'and'.")


def _refuse_run_together(tokens: list[Token], defined: Mapping[str, bool]) -> None:
    """In `x^2 + 2xy + y^2`, the writer leaves out `*`, and hardly means a third variable."""
    names = {token.text: token for token in tokens if token.type == "NAME"}
    suspects = [
        (token, reading)
        for name, token in names.items()
        if len(name) > 1 and not token.literal and name not in defined and (reading := _other_reading(name, names))
    ]
    if not suspects:
        return
    implicit = any(left.type in ENDS_OPERAND and right.type in _FACTORS for left, right in pairwise(tokens))
    if implicit or not any(token.type == "MUL" and token.text == "*" for token in tokens):
        token, reading = suspects[0]
        raise token.error(f"{token.text} could be one name or several. Write {reading}, or `{token.text}`.")


def _other_reading(name: str, names: Container[str]) -> str:
    if name in GREEK or name in CONSTANTS:
        return ""
    if name[:-1] in PREFIX_FUNCTIONS and name[-1] in "xyz":
        return f"{name[:-1]}({name[-1]})"
    parts = re.findall(r"[A-Za-z](?:_?[0-9]+)?", name)
    if len(parts) < 2 or "".join(parts) != name:
        return ""
    return "*".join(parts) if all(part in names for part in parts) or all(len(part) > 1 for part in parts) else ""
