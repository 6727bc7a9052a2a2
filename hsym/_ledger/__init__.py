"""Named claims, and the runner that computes their status."""

from hsym._ledger.claim import Claim, claim

__all__ = ["Claim", "claim"]
