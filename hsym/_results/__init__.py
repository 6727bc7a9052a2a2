"""What `prove`, `derive` and `bounds` return."""

from hsym._results.values import Bounds, Derivation
from hsym._results.verdict import Verdict, verdict_of

__all__ = ["Bounds", "Derivation", "Verdict", "verdict_of"]
