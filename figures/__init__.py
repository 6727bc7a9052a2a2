"""The gallery: one script for each figure."""
