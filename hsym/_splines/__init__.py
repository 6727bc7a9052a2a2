"""Exact pieces of a function of one variable, and exact linear regions in several."""
