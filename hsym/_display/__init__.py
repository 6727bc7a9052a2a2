"""Figures, the HTML report and notebooks."""
