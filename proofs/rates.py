"""How fast n pieces approach a continuous network: the slides on the rate of convergence.

The target is f(x) = a ∫₀¹ g(z(t)) dt + b, where z(t) = v(t)·x and a is the whole mass of the output weights. An
approximation keeps a and b, and replaces the path. Piece k of n covers the times from (k − 1)/n to k/n.
"""

import hsym
from hsym import Claim, claim
from hsym.continuous import ContinuousNetwork

PIECE = "(t, (k - 1)/n, k/n)"
# A ramp along the path z(t) = t², with three ways to replace the path on each piece. As z ≥ 0, the ramp leaves
# every value as it is, and the mean over an affine piece is the mean of its two ends.
PARABOLA = [
    "z(t) = t^2",
    "f = Integral((z(t))_+, (t, 0, 1))",
    "left = Sum(z((k - 1)/n)/n, (k, 1, n))",
    "midpoint = Sum(z((k - 1/2)/n)/n, (k, 1, n))",
    "affine = Sum((z((k - 1)/n) + z(k/n))/(2*n), (k, 1, n))",
]


@claim(
    "trajectory-error-bound",
    place="Slide “Rate of convergence”, item 1",
    printed="|f(x) − f̂(x)| ≤ 2a ∫₀¹ |(v(t) − v̂(t))·x| dt",
    repair="if g is 2-Lipschitz; for tanh and the ramp the 2 can be dropped",
    origin="text",
)
def error_from_the_path(c: Claim) -> None:
    """At each time the two integrands differ by a slope of g times the gap between the paths. If no slope exceeds
    2, integrating gives the bound. The sign, which the talk lists among its transfer functions, has a jump: two
    paths on either side of 0 can be as close as we like."""
    output = "f(v) = a*Integral(sign(v*x), (t, 0, 1))"
    bound = "|f(v) - f(u)| <= 2*a*Integral(|(v - u)*x|, (t, 0, 1))"
    c.printed(
        hsym.prove(bound, given=["a > 0", "u*v != 0"], let=[output]), "For g = sign, and two constant paths v and u."
    )

    at_each_time = hsym.prove(
        "|a*g(p) - a*g(q)| <= 2*a*|p - q|", given=["a >= 0", "L <= 2", "|g(p) - g(q)| <= L*|p - q|"], let=["g(s)"]
    )
    c.qualified(at_each_time, "The integrands, with p = v(t)·x and q = v̂(t)·x.")
    c.cites("If |h| ≤ H everywhere, then |∫ h| ≤ ∫ H")

    for g, constant in (("tanh", "1"), ("relu", "1"), ("sigmoid", "1/4")):
        c.qualified(hsym.prove(f"|{g}(p) - {g}(q)| <= {constant}*|p - q|"), f"The hypothesis holds for {g}.")
    c.shows(hsym.prove("Limit(tanh(p)/p, p, 0) == 1"), "For tanh, no constant below 1 will do.")
    saturating = hsym.prove("tanh(m + h) - tanh(m - h) <= 2*tanh(h)", given=["h >= 0"])
    c.shows(saturating, "A 2 does belong in the bound that saturates.")


@claim(
    "rate-affine",
    place="Slide “Rate of convergence”, Theorem",
    printed="Affine networks of n pieces converge in O(n⁻²).",
    repair="if g is L-Lipschitz and |z″| ≤ C along the target's path; the error is then at most aLC/(12n²)",
    origin="text",
    uses=["trajectory-error-bound"],
)
def affine_rate(c: Claim) -> None:
    """The slide appeals to the trapezoid rule, so we take the pieces to be equal. Between two knots a path strays
    from its chord by at most a parabola of curvature C, and the n parabolas have the area C/(12n²). Without a bound
    on the curvature the rate fails. Along z = √t every chord lies below the path, and the first piece alone loses
    n^(−3/2)/6."""
    chord = "chord(t) = r + (t - r^2)/(r + s)"
    lost = "Integral(sqrt(t) - chord(t), (t, r^2, s^2)) == (s - r)^3/6"
    c.shows(hsym.prove(lost, given=["0 <= r < s"], let=[chord]), "One piece of z = √t. A ramp leaves z ≥ 0 as it is.")
    pieces = "Sum((sqrt(k) - sqrt(k - 1))^3, (k, 1, n))"
    first = c.shows(hsym.induct(f"{pieces} >= 1", on="n", start=1), "The error is this sum, divided by 6n√n.")
    slow = hsym.prove(f"n^2*{pieces}/(6*n*sqrt(n)) >= sqrt(n)/6", given=["n >= 1"], using=[first])
    c.printed(slow, "For a ramp, z = √t and equal pieces, n² times the error is at least √n/6.", denied=True)

    c.cites("The error of linear interpolation on [r, s] is at most (t − r)(s − t) max|z″|/2")
    parabolas = f"Sum(Integral(C*(t - (k - 1)/n)*(k/n - t)/2, {PIECE}), (k, 1, n))"
    found = c.derived(hsym.derive(f"a*L*{parabolas}", given=["integer(n)", "n >= 1"]), "The bound on |f − f̂|.")
    c.qualified(hsym.prove(f"{found} == a*L*C/(12*n^2)", given=["n >= 1"]))
    attained = hsym.prove("affine - f == 1/(6*n^2)", given=["n >= 1"], let=PARABOLA)
    c.shows(attained, "A ramp along z = t², where C = 2, attains the bound.")


@claim(
    "rate-ordinary",
    place="Slide “Rate of convergence”, Theorem",
    printed="Usual networks of n units converge in O(n⁻¹), which is slower than affine ones.",
    repair="O(n⁻¹) is only an upper bound: if φ = g∘z has |φ″| ≤ C, units at the midpoints are within aC/(24n²)",
    origin="text",
)
def ordinary_rate(c: Claim) -> None:
    """A constant piece is 1/n away from the path, so the bound through the paths gives no more than 1/n. But f is
    an integral of signed errors. If the unit sits at the middle of its piece, the linear part of the error cancels,
    and what is left has the same order as for affine pieces."""
    wins = hsym.prove("|midpoint - f| == |affine - f|/2", given=["n >= 1"], let=PARABOLA)
    c.printed(wins, "For a ramp along z = t², n midpoint units have half the error of n affine pieces.", denied=True)

    c.cites("Taylor: φ(t) is within (t − m)² max|φ″|/2 of φ(m) + φ′(m)(t − m)")
    middle = ["m = (k - 1/2)/n"]
    linear = hsym.prove(f"Integral(slope*(t - m), {PIECE}) == 0", given=["n >= 1"], let=middle)
    c.corrected(linear, "The linear part cancels on each piece.")
    remainder = f"a*Sum(Integral(C*(t - m)^2/2, {PIECE}), (k, 1, n)) == a*C/(24*n^2)"
    c.corrected(hsym.prove(remainder, given=["n >= 1"], let=middle), "The bound on the rest.")

    distance = f"Sum(Integral(D*|t - m|, {PIECE}), (k, 1, n)) == D/(4*n)"
    c.shows(hsym.prove(distance, given=["n >= 1"], let=middle), "A path of speed D is this far from its n steps.")
    at_the_ends = hsym.prove("left - f == -1/(2*n) + 1/(6*n^2)", given=["n >= 1"], let=PARABOLA)
    c.shows(at_the_ends, "Units at the left ends do have the order 1/n.")

    c.cites("The Euler-Maclaurin formula")
    smooth = ContinuousNetwork(["log(1 + t)", 0], transfer="tanh")
    for rule, stated in (("left", "-3/(10*n)"), ("midpoint", "17/(600*n^2)"), ("affine", "(1/60 - atan(1/3)/6)/n^2")):
        note = f"The leading error of the {rule} rule, for tanh along z = ln(1 + t)."
        found = c.computed(smooth.leading_error(rule, 1), note)
        c.shows(hsym.prove(f"{found} == {stated}", given=["n >= 1"]))


@claim(
    "rate-sign-separation",
    place="Not on the slides; see “Rate of convergence”",
    printed="For g = sign, one affine piece is 2x − 1 on [0, 1], and the least uniform error of n units is 1/(n + 1).",
)
def separation_for_the_sign(c: Claim) -> None:
    """Here the gap between the two kinds is real. The n thresholds cut [0, 1] into n + 1 steps, and one of them is
    at least 1/(n + 1) long. On that step the network is constant, while the line climbs by twice the length. Equal
    steps lose no more than that."""
    c.printed(hsym.prove("Integral(sign(x - t), (t, 0, 1)) == 2*x - 1", given=["0 <= x <= 1"]), "One affine piece.")

    longest = "t(n + 1) - t(0) <= (n + 1)*Maximum(t(k + 1) - t(k), (k, 0, n))"
    c.printed(hsym.induct(longest, on="n", let=["t(k)"]), "The longest step, with t(0) = 0 and t(n + 1) = 1.")
    ends = "max(|2*r - 1 - y|, |2*s - 1 - y|) >= s - r"
    c.printed(hsym.prove(ends), "A constant y misses the line by the step's length, towards one of its ends.")

    # With u = (n + 1)x, the network is stairs/(n + 1). The second half of the statement carries the induction.
    stairs = ["stairs = Sum(sign(u - k), (k, 1, n))"]
    close = "|stairs - (2*clip(u, 0, n + 1) - (n + 1))| <= 1 and (u > n implies stairs == n)"
    c.printed(hsym.induct(close, on="n", let=stairs), "The thresholds k/(n + 1), with weights 1/(n + 1), attain it.")
