"""Sharp bounds and where they are attained, and the set on which a claim fails."""

from hsym._prover.extrema.failures import failure_set
from hsym._prover.extrema.ranges import find_range

__all__ = ["failure_set", "find_range"]
