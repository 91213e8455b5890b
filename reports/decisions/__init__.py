"""Comparisons, gates and selections, in words and as data."""
