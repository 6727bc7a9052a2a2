"""SymPy functions, the parser, and both ways between SymPy and the graph."""
