"""The graph, what engines take and return, and the errors."""
