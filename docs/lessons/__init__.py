"""The course: jupytext lessons, shipped so that an installed hsym can write them as notebooks."""
