"""Rewrites log-sum-exp and softmax so that no spline has to follow an exponential over many orders of magnitude.

log(e^a + e^b) = a + softplus(b - a), and e^c/(e^a + e^b) = exp(c - log(e^a + e^b)).
"""

from __future__ import annotations

from hsym._core.graph import ZERO, Node, affine, const, make, mul
from hsym._core.walk import linear_form


def in_logarithms(node: Node) -> Node:
    """An equal node, or `node` itself if it is neither a logarithm of, nor a quotient by, a sum of exponentials."""
    if node.op == "log":
        return _log_of_sum(node.args[0]) or node
    if node.op == "div":
        top, bottom = node.args
    else:
        reciprocals = [a for a in node.args if (a.op, a.data) == ("ipow", -1)]
        if len(reciprocals) != 1:
            return node
        top, bottom = mul(*(a for a in node.args if a is not reciprocals[0])), reciprocals[0].args[0]
    logarithm = _log_of_sum(bottom)
    if logarithm is None or top.op != "exp":
        return node
    return make("exp", _difference(top.args[0], logarithm))


def _log_of_sum(total: Node) -> Node | None:
    terms, constant = linear_form(total)
    if constant < 0 or not all(term.op == "exp" and c > 0 for term, c in terms.items()):
        return None
    weighted = [(c, term.args[0]) for term, c in terms.items()] + [(constant, ZERO)] * bool(constant)
    level = [exponent if c == 1 else exponent + make("log", const(c)) for c, exponent in weighted]
    if len(level) < 2:
        return None
    while len(level) > 1:
        a, b, *rest = level
        level = [*rest, a + make("softplus", _difference(b, a))]
    return level[0]


def _difference(a: Node, b: Node) -> Node:
    """With like terms merged, so that interval arithmetic does not count them twice."""
    terms, constant = linear_form(a - b)
    return affine([(c, term) for term, c in terms.items()], constant)
