"""`prove`, `derive`, `bounds` and their kin: read the input, pick an engine, keep the time limit."""

from hsym._ask.claims import check, induct, prove
from hsym._ask.values import bounds, derive, series

__all__ = ["bounds", "check", "derive", "induct", "prove", "series"]
