"""Lemma 2 of the memo: a ramp averaged over its weight is an absolute value, and so is every iterate of it.

No constant is written in here before the integrator has found it.
"""

import hsym
from hsym import Claim, claim

FEATURE = "phi(s) = Integral((w*s)_+, (w, -pi, pi))"
ITERATE = "phi(c1*phi(x - t) + c2*phi(y - q))"


@claim("lemma2-feature", place="Lemma 2", printed="∫ from −π to π of (w(x − t))₊ dw = (π²/2)|x − t|")
def feature(c: Claim) -> None:
    """Whatever the sign of s = x − t, the product ws is positive on one half of the range, where it sums to
    |s|π²/2. Other limits [a, b] give a multiple of |s| and a multiple of s; the second vanishes if a = −b."""
    found = c.derived(hsym.derive("phi(x - t)", let=[FEATURE]))
    c.printed(hsym.prove(f"{found} == pi^2/2 * |x - t|"))

    any_limits = "Integral((w*s)_+, (w, a, b)) == |s|*(b*|b| - a*|a|)/4 + s*(b^2 - a^2)/4"
    c.shows(hsym.prove(any_limits, given=["a <= b"]), "Any other limits.")


@claim(
    "lemma2-iterated",
    place="Lemma 2",
    printed="φ(c₁φ(x − t) + c₂φ(y − q)) = (π⁴/4)|c₁|x − t| + c₂|y − q||, where φ(x) has the shift t inside",
    repair="if φ is the feature without its shift, φ(s) = (π²/2)|s|",
    origin="text",
    uses=["lemma2-feature"],
)
def iterated(c: Claim) -> None:
    """The factor π²/2 of the inner features passes through the outer absolute value, and meets another. Read
    literally, φ subtracts t once more each time that it is applied, and the formula fails."""
    formula = "pi^4/4 * |c1*|x - t| + c2*|y - q||"
    literal = "phi(s) = Integral((w*(s - t))_+, (w, -pi, pi))"
    c.printed(hsym.prove(f"{ITERATE} == {formula}", let=[literal]))

    found = c.derived(hsym.derive(ITERATE, let=[FEATURE]))
    c.qualified(hsym.prove(f"{found} == {formula}"))


@claim(
    "lemma2-duplicate-constant",
    place="Lemma 2, second copy",
    printed="φ(c₁φ(x − t) + c₂φ(y − q)) = (π⁴/2)|c₁|x − t| + c₂|y − q||",
    repair="the constant is π⁴/4, as in the other copy and in Figure 6",
    origin="transcription",
    uses=["lemma2-iterated"],
)
def duplicate_constant(c: Claim) -> None:
    """The lemma stands twice in the text, with two constants. The square of π²/2 is π⁴/4."""
    found = c.derived(hsym.derive(ITERATE, let=[FEATURE]))
    c.printed(hsym.prove(f"{found} == pi^4/2 * |c1*|x - t| + c2*|y - q||"))
    c.corrected(hsym.prove(f"{found} == pi^4/4 * |c1*|x - t| + c2*|y - q||"))


@claim(
    "lemma2-depth",
    place="Lemma 2, last sentence",
    printed="The same holds at any depth n, with the constant (π²/2)ⁿ.",
    uses=["lemma2-feature"],
)
def any_depth(c: Claim) -> None:
    """Let F(n) be a unit of layer n with the feature φ, and A(n) the same unit with |·| and with the biases of
    layer l + 1 divided by κ^l, where κ = π²/2. Then F(n) = κⁿA(n). The step holds for a layer of any width: if each
    input is κⁿ times its partner, so is their weighted sum, and φ adds one more factor."""
    kappa = "kappa = pi^2/2"
    chain = [
        *(FEATURE, kappa, "u(n)", "b(n)"),
        *("F(0, x) = x", "F(n + 1, x) = phi(u(n)*F(n, x) + b(n))"),
        *("A(0, x) = x", "A(n + 1, x) = |u(n)*A(n, x) + b(n)/kappa^n|"),
    ]
    c.printed(hsym.induct("F(n, x) == kappa^n * A(n, x)", on="n", let=chain), "Through any depth.")

    layer = "phi(Sum(u(i)*K*a(i), (i, 1, m)) + b) == kappa*K*|Sum(u(i)*a(i), (i, 1, m)) + b/K|"
    wide = hsym.prove(layer, given=["K > 0", "m >= 1"], let=[FEATURE, kappa, "u(i)", "a(i)"])
    c.printed(wide, "The step, for a layer of any width m, with K = κⁿ.")

    c.shows(hsym.prove("Integral((w*s)_+, (w, -sqrt(2), sqrt(2))) == |s|"), "With limits ±√2 the constant is 1.")
