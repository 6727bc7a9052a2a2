"""Figure 5 of the memo: a sum-of-squares network on four inputs. Each rectangle adds a bias to its inputs and squares
the sum."""

import sympy as sp
from matplotlib.figure import Figure

import hsym
from hsym import networks

ASPECT = 0.32
CLAIMS = ["fig5-pyramid"]


def draw(figure: Figure) -> None:
    squares = networks.pyramid([(1, 1), ("t2", "t1")], [["b_a", "b_b"], "b_c"], activation="z^2")
    pyramid = squares >> hsym.Network.dense([[["t3"]]])
    inputs = sp.symbols("x1:5", real=True)
    [output] = pyramid(*inputs)
    count = hsym.count_monomials(output, variables=inputs)
    formula = sp.latex(output).replace(r"\left", "").replace(r"\right", "")
    hsym.plot(pyramid, ax=figure.add_subplot(), title=f"${formula}$ has {count} monomials")
