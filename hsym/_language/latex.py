"""Token rewrites for the habits of TeX: one letter to a name, `cases`, differentials and d/dx."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import replace

from hsym._language.scanner import Token
from hsym._language.vocabulary import CONSTANTS, GREEK, builtin_name

_DERIVATIVE = re.compile(r"\{ d (?:\^ (?:\{ )?(\d+) (?:\} )?)?\} \{ d (\w+) (?:\^ (?:\{ )?(\d+) (?:\} )?)?\} ")
_LEIBNIZ = re.compile(r"\{ d (?:\^ .*?)?[^\W\d].*?\} \{ d [^\W\d]")


def split_letters(tokens: list[Token], defined: Container[str]) -> list[Token]:
    """Read `wx_1` as `w x_1`, unless it is a name that has a meaning."""
    result: list[Token] = []
    for token in tokens:
        match = token.type == "NAME" and not token.literal and re.fullmatch(r"([A-Za-z]{2,})([_'].*)?", token.text)
        if match and token.written.startswith(match[1]) and not _has_meaning(token.text, match[1], defined):
            for offset, letter in enumerate(match[1][:-1]):
                result.append(replace(token, text=letter, start=token.start + offset, end=token.start + offset + 1))
            token = replace(token, text=token.text[len(match[1]) - 1 :], start=token.start + len(match[1]) - 1)
        result.append(token)
    return result


def _has_meaning(name: str, stem: str, defined: Container[str]) -> bool:
    known = name in defined or name.rstrip("'") in defined or stem in GREEK or stem in CONSTANTS
    return known or bool(builtin_name(name) or builtin_name(stem))


def split_digits(tokens: list[Token]) -> list[Token]:
    """Read `\\frac12` as `\\frac{1}{2}`."""
    result: list[Token] = []
    for token in tokens:
        if result and result[-1].type == "FRAC" and token.type == "NUMBER" and re.fullmatch(r"\d\d", token.text):
            result += [token.like("NUMBER", digit) for digit in token.text]
        else:
            result.append(token)
    return result


def open_environments(tokens: list[Token]) -> list[Token]:
    """Turn `cases` into `Piecewise`, and drop the marks of alignment."""
    result: list[Token] = []
    inside: list[Token] = []
    aligned = any(token.type == "LAYOUT" for token in tokens)

    def emit(at: Token, signs: str) -> None:
        while result and result[-1].type == "COMMA":
            result.pop()
        result.extend(at.like({"(": "OPEN", ")": "CLOSE", ",": "COMMA"}[sign], sign) for sign in signs)

    for place, token in enumerate(tokens):
        following = tokens[place + 1] if place + 1 < len(tokens) else token
        if token.type == "CASES" and token.text == "begin":
            inside.append(token)
            result.append(token.like("NAME", "Piecewise"))
            emit(token, "((")
        elif token.type == "CASES" and inside:
            inside.pop()
            emit(token, "))")
        elif inside and token.type == "AMPERSAND":
            emit(token, ",")
        elif inside and token.type == "ROW":
            if (following.type, following.text) != ("CASES", "end"):
                emit(token, "),(")
        elif inside and token.type == "WORD" and token.text != "prose":
            if token.text == "otherwise":
                result.append(token.like("NAME", "true"))
        elif token.type == "ROW":
            after = next((t for t in tokens[place + 1 : place + 3] if t.type != "AMPERSAND"), token)
            if after.type not in ("REL", "ADD", "LAYOUT"):
                raise token.error("These rows are separate statements. Join them with 'and', or give one at a time.")
        elif token.type == "AMPERSAND":
            if not aligned and following.type != "REL":
                result.append(token.like("AND", "and"))
        elif token.type != "LAYOUT":
            result.append(token)
    if inside:
        raise inside[-1].error("This \\begin{cases} has no \\end{cases}.")
    return result


def mark_derivatives(tokens: list[Token]) -> list[Token]:
    """Turn `\\frac{d^2}{dx^2}` into one operator, which would otherwise be read as a quotient."""
    result: list[Token] = []
    place = 0
    while place < len(tokens):
        token = tokens[place]
        if token.type == "FRAC":
            ahead = "".join(f"{t.text} " for t in tokens[place + 1 : place + 60])
            if (match := _DERIVATIVE.match(ahead)) and match[1] == match[3]:
                place += match[0].count(" ")
                token = token.like("DERIVATIVE", f"{match[2]} {match[1] or 1}")
            elif _LEIBNIZ.match(ahead):
                raise token.error("Write a derivative as \\frac{d}{dx} f(x), or a quotient with \\cdot after each d.")
        result.append(token)
        place += 1
    return result


def mark_differentials(tokens: list[Token]) -> list[Token]:
    """Find the `dx` that ends each integral."""
    result: list[Token] = []
    waiting: list[tuple[Token, int]] = []
    depth = 0
    for token in tokens:
        depth += (token.type == "OPEN") - (token.type == "CLOSE")
        if token.type == "INT":
            waiting.append((token, depth))
        elif waiting and waiting[-1][1] == depth and token.type == "NAME":
            joined = re.fullmatch(r"d(.+)", token.text) if not token.literal else None
            if (result[-1].type, result[-1].text) == ("NAME", "d") and result[-2].type not in ("POW", "SUB"):
                result.pop()
                token = token.like("DIFFERENTIAL", token.text)
            elif joined and (len(joined[1]) == 1 or joined[1] in GREEK):
                token = token.like("DIFFERENTIAL", joined[1])
            if token.type == "DIFFERENTIAL":
                waiting.pop()
                if result[-1].type == "MUL" and result[-1].text == "*":
                    result.pop()
        result.append(token)
    if waiting:
        raise waiting[-1][0].error("This integral needs its variable at the end, as in \\int_0^1 f(x) dx.")
    return result
