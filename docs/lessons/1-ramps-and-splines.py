# ---
# jupyter:
#   jupytext:
#     custom_cell_magics: hsym
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 1. Ramps and splines
#
# **The idea: one layer of ramps is a broken line, and every broken line is one layer of ramps.**
#
# This course follows *Notes on Hierarchical Splines, DCLNs and i-theory* by Poggio, Rosasco, Shashua, Cohen and
# Anselmi ("the memo"), and ends with *Continuous neural networks* by Le Roux and Bengio. You need some calculus, and
# hardly any Python. Run each cell with Shift+Enter, from the top.

# %%
import hsym

# %load_ext hsym

# %% [markdown]
# ## One ramp
#
# The *ramp* is $(x)_+ = \max(x, 0)$, typed as `relu(x)`. A *unit* shifts it by $b$ and scales it by $c$.
# Move the sliders. Which one moves the corner, and which one sets the slope after it?

# %%
hsym.sliders("c*relu(x - b)", at={"b": 0.5}, box=(-3, 3))

# %% [markdown]
# ## A first proof
#
# A picture shows a few hundred points. `hsym.prove` decides a claim for *all* real numbers. Two ramps, back to back,
# make the absolute value:

# %%
hsym.prove("relu(x) + relu(-x) == |x|")

# %% [markdown]
# A false claim gets a counterexample. Is the ramp of a sum the sum of the ramps?

# %%
hsym.prove("relu(x + y) == relu(x) + relu(y)")

# %% [markdown]
# ### Exercise 1.1
#
# Write $|x - b|$ with two ramps. Put your formula in place of the dots, and run the cell.
#
# hsym marks an answer by proving the claim in the second line, so any correct form will do. Try a wrong one too.
# Formulas are typed as in `2*relu(x - 1/2) + x^2` or `|x|/3`.

# %% exercise="1.1"
answer = "f(x, b) = ..."
hsym.mark(answer, "f(x, b) == |x - b|", only="relu")

# %% [markdown]
# ## Each ramp bends the line once
#
# Left of $b$, the unit $c\,(x - b)_+$ is zero. Right of $b$, it adds $c$ to the slope. So to draw a broken line that
# starts at zero, walk from left to right, and at each corner add a ramp whose weight is the *change* of slope.
#
# A hat has the slopes $0, 1, -1, 0$. The changes are $+1, -2, +1$.

# %%
hat = "relu(x + 1) - 2*relu(x) + relu(x - 1)"
hsym.plot(hat)

# %% [markdown]
# `hsym.regions` goes the other way, from the ramps to the pieces.

# %%
hsym.regions(hat, box=[(-2, 2)])

# %% [markdown]
# ### Exercise 1.2
#
# Read the slopes off this picture, and write the function as a sum of ramps.

# %%
hsym.plot("max(0, min(2*x, 2, 4 - x))", box=(-1, 5), labels=["$f(x)$"])

# %% exercise="1.2"
answer = "f(x) = ..."
hsym.mark(answer, "f(x) == max(0, min(2*x, 2, 4 - x))", only="relu")

# %% [markdown]
# ## Splines approximate curves
#
# A *linear spline* joins points of a curve by straight lines. Its corners are called *knots*. Here is the spline of
# $x^2$ with knots at $0$, $\frac12$ and $1$. Its slopes are $\frac12$ and $\frac32$.

# %%
spline = "relu(x)/2 + relu(x - 1/2)"
hsym.plot(["x^2", spline], box=(0, 1), labels=["$x^2$", "spline"])

# %% [markdown]
# How far apart are they at worst? `hsym.bounds` gives the exact answer.

# %%
hsym.bounds("s(x) - x^2", let=[f"s(x) = {spline}"], given=["0 <= x <= 1"])

# %% [markdown]
# ### Exercise 1.3
#
# Make the error four times smaller. Find a sum of ramps that stays within $\frac1{64}$ of $x^2$ on $[0, 1]$.
# How many knots does that take?

# %% exercise="1.3"
answer = "s(x) = ..."
hsym.mark(answer, "|s(x) - x^2| <= 1/64", given=["0 <= x <= 1"], only="relu", linear=True)

# %% [markdown]
# ## Ramps or absolute values?
#
# Lemma 1 of the memo says that on a bounded interval, a sum of ramps is also a sum of absolute values.
# A cell that starts with `%%hsym` holds lemmas, in the same text as a `.hsym` file.

# %% language="hsym"
# let r(x) = |x|/2 + |x + 1|/4 - |x - 1|/4
#
# lemma ramp-on-an-interval
#   given -1 <= x <= 1
#   show r(x) = relu(x)

# %% [markdown]
# Later cells remember the definition of $r$. Is the hypothesis needed? Leave it out and see.

# %% language="hsym"
# lemma ramp-everywhere
#   show r(x) = relu(x)

# %% [markdown]
# Far to the left and far to the right, a sum of absolute values has opposite slopes. A ramp has the slopes $0$ and $1$,
# so no such sum is a ramp on the whole line.
#
# ### Exercise 1.4
#
# The hat is flat on both sides, so it has a chance. Write it with absolute values, on the whole line.

# %% exercise="1.4"
answer = "f(x) = ..."
hsym.mark(answer, "f(x) == relu(x + 1) - 2*relu(x) + relu(x - 1)", only="abs")

# %% [markdown]
# ## What to keep
#
# - A ramp is a knot, and its weight is the change of slope there.
# - Halving the distance between knots divides the error on a smooth curve by about four.
# - On a bounded interval, ramps and absolute values make the same functions.
#
# Next: lesson 2 gets an absolute value from infinitely many ramps.
