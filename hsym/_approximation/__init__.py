"""Spline networks and polynomials that approximate a function on a box, each with a rigorous bound on its error."""
