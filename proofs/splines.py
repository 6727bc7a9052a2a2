"""Splines made of absolute values: Section 4 of the memo, around Lemma 1 and Figure 6."""

import hsym
from hsym import Claim, claim


@claim(
    "abs-spline-interpolation",
    place="Eq. 9, proof of Lemma 1",
    printed="A continuous piecewise-linear function on an interval is Σ cⱼ|x − xⱼ|, with knots at the ends too.",
)
def splines_are_absolute_values(c: Claim) -> None:
    """Such a function is a line and one ramp at each knot, weighted by the change of slope there. A ramp is half an
    absolute value and half a line. All the lines together are one line, which the two ends of the interval supply."""
    terms = ["k(j)", "t(j)", "S = Sum(k(j), (j, 1, n))", "T = Sum(k(j)*t(j), (j, 1, n))"]
    ramps, knots = "Sum(k(j)*(x - t(j))_+, (j, 1, n))", "Sum(k(j)/2*|x - t(j)|, (j, 1, n))"
    c.printed(hsym.induct(f"p + q*x + {ramps} == {knots} + (p - T/2) + (q + S/2)*x", on="n", let=terms))

    ends = "((p + q*B)*|x - A| + (p + q*A)*|x - B|) / (B - A)"
    c.printed(hsym.prove(f"p + q*x == {ends}", given=["A < B", "A <= x <= B"]), "Any line, from the two ends.")


@claim(
    "relu-to-abs-network",
    place="§4, after Lemma 1",
    printed="A network of ramps equals a network of absolute values.",
    repair="if the inputs are bounded; each ramp then costs three units",
    origin="text",
)
def ramp_networks_are_absolute_value_networks(c: Claim) -> None:
    """Beyond its last knot, a sum of absolute values climbs equally fast to the left and to the right. A ramp does
    not. With bounded inputs each pre-activation is bounded, layer after layer, and there three units make a ramp."""
    layer = ["k(i)", "t(i)", "F(x) = p + Sum(k(i)*|x - clip(t(i), -R, R)|, (i, 1, n))"]
    tails = hsym.induct("F(R + 1) - F(R) == F(-R - 1) - F(-R)", on="n", given=["R > 0"], let=layer)
    c.shows(tails, "The two tails, for any n knots in [−R, R].")
    misses = "F(R + 1) != R + 1 or F(R) != R or F(-R) != 0 or F(-R - 1) != 0"
    no_layer = hsym.prove(misses, given=["R > 0", "n >= 0"], let=layer, using=[tails])
    c.printed(no_layer, "On the whole line, no layer of absolute values is x₊.", denied=True)

    c.qualified(hsym.prove("(z)_+ == |z|/2 + |z + R|/4 - |z - R|/4", given=["|z| <= R"]))
    inputs = ["w(i)", "s(i)", "a(i) = clip(s(i), -R, R)"]
    bounded = "|b + Sum(w(i)*a(i), (i, 1, n))| <= |b| + R*Sum(|w(i)|, (i, 1, n))"
    c.qualified(hsym.induct(bounded, on="n", given=["R >= 0"], let=inputs), "Bounded inputs, bounded pre-activation.")


@claim(
    "eq11-piecewise-linear",
    place="Eq. 11",
    printed="Σ cᵢ|⟨tⁱ, x⟩ − bⁱ| and its iterates are continuous and piecewise linear.",
)
def layers_are_piecewise_linear(c: Claim) -> None:
    """Let p and q be a layer's pre-activations at two points. The layer moves no faster than they do, so it is
    continuous. Where each pᵢ has the sign of qᵢ, the layer is linear between the two points. Nothing is assumed of
    where p and q come from, so both facts pass from each layer to the next."""
    moves = "|Sum(k(i)*|p(i)|, (i, 1, n)) - Sum(k(i)*|q(i)|, (i, 1, n))| <= Sum(|k(i)|*|p(i) - q(i)|, (i, 1, n))"
    c.printed(hsym.induct(moves, on="n", let=["k(i)", "p(i)", "q(i)"]), "Continuous.")

    same_signs = ["k(i)", "s(i)", "u(i)", "v(i)", "p(i) = sign(s(i))*|u(i)|", "q(i) = sign(s(i))*|v(i)|"]
    between = "Sum(k(i)*|(1 - l)*p(i) + l*q(i)|, (i, 1, n))"
    linear = f"{between} == (1 - l)*Sum(k(i)*|p(i)|, (i, 1, n)) + l*Sum(k(i)*|q(i)|, (i, 1, n))"
    c.printed(hsym.induct(linear, on="n", given=["0 <= l <= 1"], let=same_signs), "Linear on each pattern of signs.")


@claim(
    "fig6-iterated-abs",
    place="Figure 6",
    printed="(π⁴/4)|c₁|x| + c₂|y|| is piecewise linear, for (c₁, c₂) = (0, 1), (1, 0), (1, 1), (1, −1).",
)
def figure_6(c: Claim) -> None:
    """The constant does not move the pieces. With equal signs the outer absolute value does nothing; with opposite
    signs it folds each quadrant along its diagonal. Even that surface needs no second layer."""
    for c1, c2, pieces in ((0, 1, 2), (1, 0, 2), (1, 1, 4), (1, -1, 8)):
        found = hsym.regions(f"|{c1}*|x| + {c2}*|y||", box=[(-1, 1), (-1, 1)]).linear_pieces()
        count = c.computed(len(found), f"Linear pieces for ({c1}, {c2}).", trusts="intervals")
        c.printed(hsym.prove(f"{count} == {pieces}"))
    c.printed(hsym.prove("|c1*|r*x| + c2*|r*y|| == r*|c1*|x| + c2*|y||", given=["r >= 0"]), "The pieces are cones.")
    c.shows(hsym.prove("||x| - |y|| == |x + y| + |x - y| - |x| - |y|"), "One layer is enough here.")


@claim(
    "abs-composition-not-product",
    place="§3, Remark 4; §4, Remarks",
    printed="The composition ||x| − |y|| is not a finite sum of products fₖ(x)gₖ(y).",
)
def composition_is_no_sum_of_products(c: Claim) -> None:
    """The second difference in x of K(x, y) = ||x| − |y|| is a hat at x = y. On the points 1, …, n it is twice the
    identity matrix, so the table of K has rank at least n, for every n. A sum of r products has rank at most r."""
    kernel = ["K(x, y) = ||x| - |y||"]
    difference = "K(x - 1, y) - 2*K(x, y) + K(x + 1, y)"
    c.printed(hsym.prove(f"{difference} == 2", given=["x >= 1", "y == x"], let=kernel), "On the diagonal.")
    c.printed(hsym.prove(f"{difference} == 0", given=["x >= 1", "y >= 1", "|x - y| >= 1"], let=kernel), "Off it.")
    c.cites("A sum of r matrices of rank one has rank at most r")
    c.shows(hsym.prove("||x| + |y|| == |x|*1 + 1*|y|"), "With equal signs, two products are enough.")


@claim(
    "sigmoid-gaussian-from-ramps",
    place="§4, Remarks",
    printed="Weighted sums of ramps give sigmoids and Gaussians.",
    repair="exactly for their piecewise-linear shapes; the smooth ones are only approximated",
    origin="text",
)
def sigmoid_and_gaussian(c: Claim) -> None:
    """Beyond its last knot a sum of ramps is a line, and the logistic function never is. Two ramps give the clipped
    line and three give the hat, which have the shapes of a sigmoid and a Gaussian."""
    curved = hsym.prove("sigmoid(x) + sigmoid(x + 2*h) < 2*sigmoid(x + h)", given=["x >= 0", "h > 0"])
    c.printed(
        curved, "The logistic function is a line on no interval of x ≥ 0, so it is no finite sum of ramps.", denied=True
    )

    c.qualified(hsym.prove("clip(x, -1, 1) + 1 == (x + 1)_+ - (x - 1)_+"), "The clipped line.")
    c.qualified(hsym.prove("max(0, 1 - |x|) == (x + 1)_+ - 2*(x)_+ + (x - 1)_+"), "The hat.")
    c.shows(hsym.prove("|sigmoid(x) - ((x + 5/2)_+ - (x - 5/2)_+)/5| <= 0.076"), "Two ramps come within 0.076.")
