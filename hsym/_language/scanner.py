"""Text to tokens. Plain text, Unicode and LaTeX all come out in one vocabulary."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

from hsym._core.errors import ParseError
from hsym._core.limits import require
from hsym._language.vocabulary import ACCENTS, ADVICE, FONTS, GREEK, KEYWORDS, SIGNS, SPACING, builtin_name


@dataclass(slots=True)
class Token:
    """`text` is the canonical spelling of `source[start:end]`. A `literal` name is never built in, and never split."""

    type: str
    text: str
    source: str
    start: int
    end: int
    literal: bool = False

    def like(self, kind: str, text: str) -> Token:
        return Token(kind, text, self.source, self.start, self.end)

    @property
    def written(self) -> str:
        return self.source[self.start : min(self.end, self.start + 40)]

    def error(self, cause: str) -> ParseError:
        line = self.source.count("\n", 0, self.start) + 1
        return ParseError(cause, self.source, line, self.start - self.source.rfind("\n", 0, self.start))


_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱˣᵏᵐ"
_SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₗₘₙₜₓ"
_GREEK_LETTER = "[Α-Ωα-ωϵϑϕϱϰµℓ\U0001d6a8-\U0001d7c9]"
_LETTER = "[A-Za-zÀ-ÖØ-öø-ɏЀ-ӿℎ\U0001d434-\U0001d467]"
_SIGN = "|".join(re.escape(s) for s in sorted([*SIGNS, *ADVICE], key=len, reverse=True) if len(s) > 1 and s[0] != "\\")

_TOKEN = re.compile(
    rf"""(?P<space>(?:[^\S\f\v]|[\u200b-\u200d\u2060-\u2062\ufeff])+|\\\s|\\(?:label|tag|hspace)\*?\{{[^{{}}]*\}})
    |(?P<number>(?:[0-9]+(?:\.[0-9]+|\.(?![.0-9]))?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<name>{_LETTER}(?:{_LETTER}|[0-9])*|{_GREEK_LETTER}[0-9]*)
    |`(?P<quoted>[^`]+)`
    |(?P<part>_\s*(?:\+|\{{\s*\+\s*\}})|\^\s*\{{\s*\+\s*\}}|(?:\^\+|⁺)(?![\w(\\]))
    |(?P<minus>_\s*(?:-|\{{\s*-\s*\}})(?![\w\\])|\^\s*\{{\s*-\s*\}}|\^-(?=\s*\}})|⁻(?![{_SUPERSCRIPTS}]))
    |(?P<superscript>[{_SUPERSCRIPTS}]+)
    |(?P<fraction>[¼-¾⅐-⅞])
    |(?:dir\s*=\s*)?(?P<quote>["'])(?P<side>\+-|\+|-)(?P=quote)
    |\\(?:{FONTS})\s*\{{(?P<upright>[^{{}}]*)\}}|\{{\\rm\s(?P<roman>[^{{}}]*)\}}
    |\\mathrm\s+(?P<letter>[de])
    |\\(?P<accent>{ACCENTS})(?![a-zA-Z])\s*(?:\{{\s*\\?(?P<braced>[a-zA-Z]+)\s*\}}|(?P<bare>[a-zA-Z]|\\[a-zA-Z]+))
    |\\mathbb\s*(?:\{{(?P<set>[RZN])\}}|(?P<bare_set>[RZN]))
    |\\(?P<edge>begin|end)\s*\{{(?P<environment>[a-zA-Z]+)\*?\}}
    |\\(?P<size>left|right|[bB]igg?[lr]?)(?![a-zA-Z])\s*(?P<delimiter>\\[a-zA-Z]+|\\?.)
    |(?P<sign>\\not=|\\[a-zA-Z]+|\\.|{_SIGN}|.)""",
    re.VERBOSE | re.DOTALL,
)
_SUFFIX = re.compile(
    rf"""_\{{(?P<braced>(?:[^{{}}]|\{{[^{{}}]*\}})*)\}}|_(?P<command>\\(?:{FONTS})\{{\w+\}}|\\[a-zA-Z]+)
    |_(?P<plain>(?:{_LETTER}|{_GREEK_LETTER}|[0-9])+)|(?P<small>[{_SUBSCRIPTS}]+)
    |(?P<prime>['′’]|\^\\prime|\^\{{\\prime\}})""",
    re.VERBOSE,
)
_ONLY_CLOSING = re.compile(r"(\s|\$|\\[\]),;]|\\end\{\w+\*?\})*\Z|\s*\\end\{d?cases")
_LAYOUTS = frozenset({"equation", "align", "aligned", "split", "gather", "displaymath", "multline"})


def is_latex(text: str) -> bool:
    """Whether `text` was written for TeX, where `xy` is a product. Nobody writes `*` there."""
    bare = re.sub(r"`[^`]*`", "", text)
    return "*" not in re.sub(r"[a-z]\*[{}]", "", bare) and bool(re.search(r"\\|[_^]\{|[∫$]", bare))


def scan(text: str) -> list[Token]:
    require("text_length", len(text), "The text")
    tokens: list[Token] = []
    position, tex = 0, is_latex(text)
    while match := _TOKEN.match(text, position):
        position = match.end()
        if match.lastgroup == "space":
            continue
        found = _tokens_of(match, Token("", match[0], text, match.start(), position))
        if found and found[-1].type == "NAME" and match.lastgroup != "quoted" and not _is_script(tokens):
            position = _take_suffixes(found[-1], tex=tex)
        tokens += found
    return tokens


def _is_script(before: list[Token]) -> bool:
    """In `\\int^b_a`, the `_a` belongs to the integral sign."""
    return len(before) > 1 and before[-1].type == "POW" and before[-2].type in ("INT", "BIG")


def _tokens_of(match: re.Match[str], here: Token) -> list[Token]:
    match match.lastgroup:
        case "number":
            return [here.like("NUMBER", here.text.replace("−", "-"))]
        case "name":
            return [_word(here, here.text)]
        case "quoted":
            return [_literal(here, _unquote(here, match["quoted"]))]
        case "part":
            return [here.like("POST", "+")]
        case "minus":
            return [here.like("POST", "-")]
        case "side":
            return [here.like("SIDE", match["side"])]
        case "superscript":
            return [here.like("POW", "^"), *_bracketed(here)]
        case "fraction":
            top, bottom = unicodedata.normalize("NFKC", here.text).split("⁄")
            parts = [("FRAC", "frac")] + [
                p for n in (top, bottom) for p in (("OPEN", "{"), ("NUMBER", n), ("CLOSE", "}"))
            ]
            return [here.like(*part) for part in parts]
        case "upright" | "roman" | "letter":
            return _upright(here, match[match.lastgroup])
        case "braced" | "bare":
            accent = match["accent"].removeprefix("wide").replace("overline", "bar")
            return [_literal(here, match[match.lastgroup].lstrip("\\") + accent)]
        case "set" | "bare_set":
            return [here.like("SET", match[match.lastgroup])]
        case "environment":
            if match["environment"] in ("cases", "dcases"):
                return [here.like("CASES", match["edge"])]
            if match["environment"] in _LAYOUTS:
                return [here.like("LAYOUT", match["edge"])]
            raise here.error(f"The environment {match['environment']} is not supported. Use cases, or plain text.")
        case "delimiter":
            return _sized(here, match["size"], match["delimiter"])
    return _sign(here)


def _literal(here: Token, name: str) -> Token:
    token = here.like("NAME", name)
    token.literal = True
    return token


def _unquote(here: Token, quoted: str) -> str:
    name = re.sub(r"\\u([0-9a-fA-F]{4})|\\U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})", _escaped, quoted)
    if "\0" in name:
        raise here.error("A name cannot hold the null character. Remove it.")
    return name


def _escaped(match: re.Match[str]) -> str:
    return chr(int(match[1] or match[2], 16))


def _spell(letters: str) -> str:
    """Greek letters by name, and mathematical italics as plain letters."""
    if letters.isascii():
        return letters
    spelled = []
    for letter in unicodedata.normalize("NFKC", letters.replace("ℓ", "ell")):
        words = unicodedata.name(letter, "").split()
        name = words[-1].lower().replace("lamda", "lambda") if words[:1] == ["GREEK"] else letter
        spelled.append(name.capitalize() if "CAPITAL" in words else name)
    return "".join(spelled)


def _word(here: Token, word: str) -> Token:
    following = here.source[here.end : here.end + 2]
    if word.lower() in KEYWORDS and not re.match(r"_\w", following):
        return here.like(*KEYWORDS[word.lower()])
    name = _spell(word)
    # The letter γ is a scale, as in γ(x - μ). Only the word `gamma`, and Γ, are the function.
    return _literal(here, name) if name == "gamma" != word else here.like("NAME", name)


def _bracketed(here: Token) -> list[Token]:
    inner = scan(unicodedata.normalize("NFKC", here.text))
    return [here.like("OPEN", "{"), *(here.like(t.type, t.text) for t in inner), here.like("CLOSE", "}")]


def _upright(here: Token, content: str) -> list[Token]:
    words = re.sub(r"\\[,;: ]|[~,]", " ", content.replace("\\_", "_")).split()
    if words == ["e"]:
        return [here.like("EULER", "e")]
    if words == ["d"]:
        return [here.like("NAME", "d")]
    if all(word.lower() in KEYWORDS for word in words):
        return [here.like(*KEYWORDS[word.lower()]) for word in words]
    if len(words) > 1 or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", words[0]):
        raise here.error("Words inside a formula cannot be read. Keep one name, or 'and', 'or', 'if', 'otherwise'.")
    return [here.like("NAME", words[0]) if builtin_name(words[0]) else _literal(here, words[0])]


def _sized(here: Token, size: str, delimiter: str) -> list[Token]:
    kind, text = SIGNS.get(delimiter, ("", ""))
    if kind not in ("OPEN", "CLOSE", "BAR", "MUL"):
        raise here.error(f"\\{size} must be followed by a bracket or a bar.")
    if kind == "BAR" and size[-1] != "g":
        kind = "OPEN" if size == "left" or size[-1] == "l" else "CLOSE"
    return [here.like(kind, text)]


def _sign(here: Token) -> list[Token]:
    sign = here.text
    if sign in SPACING or (sign in ".," and _ONLY_CLOSING.match(here.source, here.end)):
        return []  # also the sentence's punctuation after a displayed formula
    if sign in SIGNS:
        return [here.like(*SIGNS[sign])]
    if sign in ADVICE:
        raise here.error(f"{sign} cannot be read. {ADVICE[sign]}")
    if sign[0] == "\\" and len(sign) > 1:
        name = sign[1:].removeprefix("var")
        if name in GREEK or name == "pi" or builtin_name(name):
            return [_literal(here, name) if name == "gamma" else here.like("NAME", name)]
        raise here.error(f"The LaTeX command {sign} is not known. Write out a macro, or use plain text.")
    if sign in "\a\b\f\v":
        raise here.error('This control character looks like a LaTeX command in a Python string. Write r"...".')
    if sign == "`":
        raise here.error("This backquote is never closed. Write a quoted name as `a b`.")
    shown = f"'{sign}'" if sign.isprintable() else f"U+{ord(sign):04X}"
    raise here.error(f"The character {shown} has no meaning here. Remove it, or put the name in `backquotes`.")


def _take_suffixes(name: Token, *, tex: bool) -> int:
    """Extend `name` over its subscripts and primes, and return where it now ends."""
    parts, primes = [name.text], ""
    while match := _SUFFIX.match(name.source, name.end):
        if match.lastgroup == "prime":
            primes += "'"
        elif tex and re.search(r"\D.|.\D", match["plain"] or "") and not builtin_name(name.text + match[0]):
            parts.append(_unbraced_subscript(name, match))
            name.end += 1 + len(parts[-1])
            break
        else:
            script = _spell(re.sub(rf"\\(?:{FONTS})|\\(?:var)?|[{{}}\s]", "", match[match.lastgroup or 0]))
            if script in ("+", "-"):
                break
            if name.written.startswith("\\") and builtin_name(name.text) in ("max", "min"):
                raise name.error("Write Maximum(term, (i, 1, n)) over an index, or ask hsym.bounds about an interval.")
            if not re.fullmatch(r"[^\W_]+(,[^\W_]+)*", script):
                raise name.error(
                    "A subscript is part of a name, so it holds only letters, digits and commas. "
                    'For a sequence, declare a function with let "a(i)", and write a(i + 1).'
                )
            parts.append(script.replace(",", "_"))
        name.end = match.end()
    name.text = "_".join(parts) + primes
    return name.end


def _unbraced_subscript(name: Token, match: re.Match[str]) -> str:
    """TeX takes one character, as in `x_1y` and `w_ix_i`. In `w_ij` or `x_max`, the writer may have meant more."""
    script = match["plain"]
    if digits := re.match("[0-9]+", script):
        return digits[0]
    if len(script) == 2 and name.source.startswith("_", match.end()):
        return script[0]
    raise name.error(f"It is unclear where this subscript ends. Write {name.written}_{{{script}}}, or add a space.")
