"""The search for certificates of rational claims. Nothing here is trusted: the checker replays whatever is found."""

from hsym._prover.certify.certificates import refutation, replay
from hsym._prover.certify.search import certify

__all__ = ["certify", "refutation", "replay"]
