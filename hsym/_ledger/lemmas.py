"""Proves the lemmas of a `.hsym` text."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from functools import partial
from typing import Any

from hsym._ask import induct, prove
from hsym._core.problem import DEFAULT_TIMEOUT
from hsym._language.lemma_file import WrittenLemma, read_lemmas
from hsym._ledger.claim import Claim, Definition, Entry
from hsym._results import Verdict


def prove_written(lemma: WrittenLemma, earlier: Mapping[str, Verdict], *, timeout: float | None = None) -> Verdict:
    """The lemma's verdict, with the help of those that it names in `using` and that `earlier` has proved."""
    options: dict[str, Any] = {
        "given": lemma.given,
        "let": lemma.let,
        "using": [earlier[name] for name in lemma.using if earlier[name].status == "proved"],
        "timeout": timeout or DEFAULT_TIMEOUT,
    }
    if lemma.induction:
        return induct(lemma.show, on=lemma.induction[0], start=lemma.induction[1], **options)
    return prove(lemma.show, exists=lemma.exists, **options)


def lemma_claims(text: str, source: str, *, timeout: float | None = None) -> list[Definition]:
    lemmas = {lemma.name: lemma for lemma in read_lemmas(text, source).lemmas}
    locks = {name: threading.Lock() for name in lemmas}
    verdicts: dict[str, Verdict] = {}

    def verdict(name: str) -> Verdict:
        # A lemma uses only earlier ones, so threads take these locks in one order.
        with locks[name]:
            if name not in verdicts:
                earlier = {other: verdict(other) for other in lemmas[name].using}
                verdicts[name] = prove_written(lemmas[name], earlier, timeout=timeout)
            return verdicts[name]

    def body(name: str, claim: Claim) -> None:
        claim.printed(verdict(name))

    return [
        Definition(Entry(name, f"line {lemma.line}", _stated(lemma), uses=lemma.using), partial(body, name), False)
        for name, lemma in lemmas.items()
    ]


def _stated(lemma: WrittenLemma) -> str:
    stated = f"{lemma.show}, given {', '.join(lemma.given)}" if lemma.given else lemma.show
    return " ".join(stated.split())
