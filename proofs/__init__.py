"""The claims of the two papers, one file for each topic."""
