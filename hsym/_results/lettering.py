"""Users' prose and names as LaTeX. They stay text, whatever they hold."""

from __future__ import annotations

import re
import unicodedata

_GREEK_NAMES = """alpha beta gamma delta epsilon varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau
    upsilon phi varphi chi psi omega ell Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"""
_GREEK = frozenset(_GREEK_NAMES.split())
_SIGNS_AND_COMMANDS = r"""≤\le ≥\ge ≠\ne ≈\approx −- ·\cdot ×\times ∞\infty →\to ⇒\Rightarrow ⇔\Leftrightarrow ∈\in
    √\surd ∫\int ∑\sum ∏\prod ±\pm ⊗\otimes ⟨\langle ⟩\rangle ‖\| ∼\sim ′' ∘\circ ∂\partial ℝ\mathbb{R} << >> ||"""
_SIGNS = {pair[0]: pair[1:] for pair in _SIGNS_AND_COMMANDS.split()}
_IN_TEXT = {c: f"\\{c}" for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\`{}",
    '"': "''",
    "…": r"\ldots{}",
    "[": "{[}",
    "*": "{*}",
}


def _greek(letter: str) -> str:
    words = unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split()
    name = words[-1].lower() if words[:2] == ["GREEK", "SMALL"] else words[-1].title() if words[:1] == ["GREEK"] else ""
    return f"\\{name}" if name in _GREEK else ""


def escape(text: str) -> str:
    """Prose for LaTeX's text mode."""
    return "".join(map(_escape_character, " ".join(text.split())))


def _escape_character(c: str) -> str:
    if c in _IN_TEXT:
        return _IN_TEXT[c]
    if symbol := _SIGNS.get(c) or _greek(c):
        return f"\\ensuremath{{{symbol}}}"
    if " " <= c <= "~" or c in "§–—‘’“”ßøØæÆ":
        return c
    kind, _, code = unicodedata.decomposition(c).partition(" ")
    if kind in ("<sub>", "<super>"):
        return f"\\text{'sub' if kind == '<sub>' else 'super'}script{{{_escape_character(chr(int(code[:4], 16)))}}}"
    return c if "À" <= c <= "ÿ" and code else f"{{[}}U+{ord(c):04X}]"


def name(text: str) -> str:
    """`alpha` as a Greek letter, `x12` and `w_in` with a subscript, and a longer word upright."""
    if output := re.fullmatch(r"(\w+)\[(\d+)\]", text, re.ASCII):
        return f"{{{name(output[1])}}}_{{{output[2]}}}"
    parts = re.fullmatch(r"([A-Za-z]+)(?:_?(\d+(?:_\d+)*)|_([A-Za-z0-9_]+))?('*)", text)
    if not parts:
        return (len(text) == 1 and _greek(text)) or f"\\mathrm{{{''.join(map(_in_a_name, text))}}}"
    index = ",".join(_word(word) for word in (parts[2] or parts[3] or "").split("_") if word)
    return _word(parts[1]) + (f"_{{{index}}}" if index else "") + parts[4]


def _in_a_name(c: str) -> str:
    """Few characters mean the same to every reader of LaTeX, so the others are spelled by their number."""
    if c.isascii() and (c.isalnum() or c in "(),.+-*/=!?:;"):
        return c
    return {" ": r"\ ", "_": r"\_"}.get(c, f"(u{ord(c):x})")


def _word(word: str) -> str:
    return f"\\{word}" if word in _GREEK else word if len(word) == 1 or word.isdigit() else f"\\mathrm{{{word}}}"
