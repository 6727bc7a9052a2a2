"""The pictures of a report: the gallery's for the papers' claims, and a plot of each of a user's lemmas."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Sequence
from typing import NamedTuple

from hsym._core.errors import HsymError
from hsym._core.walk import variables
from hsym._display.plots import plot
from hsym._display.plots.style import rendered
from hsym._ledger.finding import Finding
from hsym._results import Verdict


class Picture(NamedTuple):
    caption: str
    png: bytes


def illustrations(findings: Sequence[Finding]) -> dict[str, list[Picture]]:
    """The pictures by the id of their claim."""
    pictures = {f.entry.id: _of_lemma(f) for f in findings if not f.entry.paper}
    printed = {finding.entry.id for finding in findings if finding.entry.paper}
    gallery = importlib.import_module("hsym.figures")
    for name in gallery.names() if printed else ():
        if id := next((id for id in gallery.claims(name) if id in printed), None):
            pictures.setdefault(id, []).append(Picture(gallery.caption(name), rendered(gallery.draw(name), "png")))
    return pictures


def _of_lemma(finding: Finding) -> list[Picture]:
    verdict = finding.counterexample or next((check.result for check in finding.run.checks), None)
    if isinstance(verdict, Verdict) and verdict._question and verdict.status != "unknown":
        with contextlib.suppress(HsymError):  # not every claim can be drawn
            if verdict.status == "refuted":
                return [Picture("Both sides, with the counterexample marked.", rendered(plot(verdict), "png"))]
            if len(variables(verdict._question.problem.subject)) == 1:
                return [Picture("Both sides of the claim.", rendered(plot(verdict), "png"))]
    return []
