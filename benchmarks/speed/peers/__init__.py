"""Milepost beside Harbor and Inspect AI, on the same work."""
