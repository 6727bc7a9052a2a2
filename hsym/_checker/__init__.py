"""The trusted part: replays certificates. It uses the standard library only, and nothing else of hsym.

Read it in this order: `reading`, `polynomials`, `theory`, `roots`, `bounds`, `replay`. docs/certificates.md has the
format. Saved certificates name atoms, subjects and clauses by number, so a change to how any of them is made or
numbered needs a new format version.
"""

from hsym._checker.reading import Rejected, TooLarge
from hsym._checker.replay import FORMAT, check

__all__ = ["FORMAT", "Rejected", "TooLarge", "check"]
