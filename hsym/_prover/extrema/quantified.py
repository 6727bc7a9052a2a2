"""Whether a function comes arbitrarily close to a bound that it never attains: a question with a quantifier, for z3."""

from __future__ import annotations

import z3
from z3.z3util import get_vars

from hsym._core.deadline import Deadline
from hsym._core.definedness import truth
from hsym._core.graph import Node, all_of
from hsym._core.problem import Problem
from hsym._prover.solver import Encoder


def approaches(problem: Problem, bound: Node, deadline: Deadline) -> bool:
    """True if z3 finds that no number below `bound`, which may be infinite, bounds the subject from above."""
    deadline.attempt("z3 with a quantifier")
    inner, outer = Encoder(), Encoder()
    subject, hypotheses = inner(problem.subject), inner(all_of(*map(truth, problem.given)))
    ceiling = z3.Real("ceiling")
    below = [] if bound.op == "inf" else [ceiling < outer(bound)]
    if problem.integers or inner.opaque or outer.opaque:
        return False
    body = z3.Implies(z3.And(hypotheses, *inner.facts), subject <= ceiling)
    bounded = z3.ForAll([x for x in get_vars(body) if not x.eq(ceiling)], body)
    solver = z3.Then("simplify", "nlqsat").solver()
    solver.set("timeout", max(1, int(1000 * min(deadline.remaining, 3600))))
    solver.add(bounded, *below, *outer.facts)
    try:
        answer = solver.check()
    except z3.Z3Exception:
        return False
    if answer == z3.unknown and "keyboard" in solver.reason_unknown():
        raise KeyboardInterrupt
    return bool(answer == z3.unsat)
