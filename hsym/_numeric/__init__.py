"""NumPy, mpmath, ball and exact evaluation of the graph."""
